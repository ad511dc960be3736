//! Combines CEL expressions with logical operators, keeping each operand's meaning intact.

use std::sync::LazyLock;

use cel::common::ast::{Expr as CelNode, operators};
use regex::Regex;

use super::{Expr, ExprError};
use crate::base::memo::Memo;

/// Matches a string literal or an identifier (group 1), or else a run of comments and white space.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let raw = r#"(?:[bB]?[rR]|[rR][bB])(?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')"#;
    let escaped = r#""""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'"#;
    Regex::new(&format!(r"(?s)({raw}|{escaped}|`[^`]*`|[a-zA-Z0-9_]+)|(?://[^\n]*|\s)+")).ok()
});

/// A tree of whole expressions.
#[derive(Clone, Debug)]
pub enum Formula {
    Part(Expr),
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    /// `condition ? then : else`.
    If(Box<[Self; 3]>),
}

impl<T: Into<Expr>> From<T> for Formula {
    fn from(part: T) -> Self {
        Self::Part(part.into())
    }
}

impl Formula {
    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn and(self, other: Self) -> Self {
        Self::And(Box::new([self, other]))
    }

    pub fn or(self, other: Self) -> Self {
        Self::Or(Box::new([self, other]))
    }

    pub fn choose(self, yes: Self, no: Self) -> Self {
        Self::If(Box::new([self, yes, no]))
    }

    /// The formula as one expression without comments. Fails unless each part and the whole parse.
    pub fn join(&self) -> Result<Expr, ExprError> {
        // Many deploys of a repository build the same formulas, and compiling is slow.
        static JOINED: LazyLock<Memo<String, Expr>> = LazyLock::new(Memo::default);
        let text = self.text()?;
        let whole = JOINED.get(&text, || text.as_str().into());
        whole.check().map(|()| whole)
    }

    fn text(&self) -> Result<String, ExprError> {
        let operands = |operands: &[Self], within: &str| -> Result<Vec<String>, ExprError> {
            operands.iter().map(|operand| operand.operand_of(within)).collect()
        };
        Ok(match self {
            Self::Part(part) => part.check().and_then(|()| bare(part.text()))?,
            Self::Not(operand) => format!("!({})", operand.text()?),
            Self::And(both) => operands(&both[..], operators::LOGICAL_AND)?.join(" && "),
            Self::Or(either) => operands(&either[..], operators::LOGICAL_OR)?.join(" || "),
            Self::If(parts) => {
                let [test, yes, no] = parts.each_ref().map(|part| part.operand_of(""));
                format!("{} ? {} : {}", test?, yes?, no?)
            }
        })
    }

    /// The formula's text, in parentheses if its top operator is a logical one other than `within`.
    fn operand_of(&self, within: &str) -> Result<String, ExprError> {
        let operator = match self {
            Self::Part(part) => match &part.ast()?.expr {
                CelNode::Call(call) => call.func_name.as_str(),
                _ => "",
            },
            Self::Not(_) => "",
            Self::And(_) => operators::LOGICAL_AND,
            Self::Or(_) => operators::LOGICAL_OR,
            Self::If(_) => operators::CONDITIONAL,
        };
        let is_loose = [operators::LOGICAL_AND, operators::LOGICAL_OR, operators::CONDITIONAL].contains(&operator);
        Ok(if is_loose && operator != within { format!("({})", self.text()?) } else { self.text()? })
    }
}

/// The text of an expression with no comment or line break outside its strings.
fn bare(text: &str) -> Result<String, ExprError> {
    // Most expressions have no comment or line break, and the regex is slow to compile.
    if !text.contains("//") && text.split(' ').all(|word| !word.is_empty() && !word.contains(char::is_whitespace)) {
        return Ok(text.to_owned());
    }
    let token = TOKEN.as_ref().ok_or_else(|| ExprError::CannotTell("its comments cannot be found".into()))?;
    let kept = token.replace_all(text, |found: &regex::Captures| found.get(1).map_or(" ", |it| it.as_str()).to_owned());
    Ok(kept.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay() {
        let part = "a == 'x  // y' // it's issued\n  || b == r'\\' || c == \"\\\" // \" || d == '''\n'// ''' // end";
        let joined = Formula::from(part).and("e".into()).join().unwrap();
        assert_eq!(joined.text(), "(a == 'x  // y' || b == r'\\' || c == \"\\\" // \" || d == '''\n'// ''') && e");
    }

    #[test]
    fn a_part_that_parses_only_beside_the_others_is_refused() {
        let joined = Formula::from("a").choose("true) : (true) || (true) ? (true".into(), "b || c".into()).join();
        assert!(matches!(joined, Err(ExprError::Syntax(_))), "{joined:?}");
    }

    #[test]
    fn each_part_keeps_its_meaning() {
        let joined = Formula::from("a ? b : c").or("d && e".into()).or(Formula::from("f == 1").negated());
        assert_eq!(joined.join().unwrap().text(), "(a ? b : c) || (d && e) || !(f == 1)");
    }
}
