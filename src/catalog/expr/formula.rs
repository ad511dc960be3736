//! Combines CEL expressions with logical operators, keeping each operand's meaning intact.

use std::sync::LazyLock;

use cel::common::ast::{Expr as CelNode, operators};
use regex::Regex;

use super::{Expr, ExprError};

/// Matches a string literal or an identifier (group 1), or else a run of comments and white space.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let raw = r#"(?:[bB]?[rR]|[rR][bB])(?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')"#;
    let escaped = r#""""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'"#;
    Regex::new(&format!(r"(?s)({raw}|{escaped}|`[^`]*`|[a-zA-Z0-9_]+)|(?://[^\n]*|\s)+")).ok()
});

/// The operators that bind loosely enough to need parentheses as an operand of one another.
const LOGICAL: [&str; 3] = [operators::LOGICAL_AND, operators::LOGICAL_OR, operators::CONDITIONAL];

/// An expression built from whole expressions.
#[derive(Clone, Debug)]
pub struct Formula {
    /// Without comments. An error if any part does not parse.
    text: Result<String, ExprError>,
    /// The top operator, if it is one of [`LOGICAL`].
    operator: Option<&'static str>,
}

impl<T: Into<Expr>> From<T> for Formula {
    fn from(part: T) -> Self {
        let part = part.into();
        let operator = match part.ast().map(|ast| &ast.expr) {
            Ok(CelNode::Call(call)) => LOGICAL.into_iter().find(|operator| *operator == call.func_name),
            _ => None,
        };
        Self { text: part.check().and_then(|()| bare(part.text())), operator }
    }
}

impl Formula {
    pub fn negated(self) -> Self {
        Self { text: self.text.map(|text| format!("!({text})")), operator: None }
    }

    pub fn and(self, other: Self) -> Self {
        self.combine(operators::LOGICAL_AND, "&&", other)
    }

    pub fn or(self, other: Self) -> Self {
        self.combine(operators::LOGICAL_OR, "||", other)
    }

    pub fn choose(self, yes: Self, no: Self) -> Self {
        let text = || Ok(format!("{} ? {} : {}", self.operand("")?, yes.operand("")?, no.operand("")?));
        Self { text: text(), operator: Some(operators::CONDITIONAL) }
    }

    /// The formula as one expression without comments. Fails unless each part and the whole parse.
    pub fn join(&self) -> Result<Expr, ExprError> {
        let whole = Expr::from(self.text.clone()?);
        whole.check().map(|()| whole)
    }

    fn combine(self, operator: &'static str, symbol: &str, other: Self) -> Self {
        let text = || Ok(format!("{} {symbol} {}", self.operand(operator)?, other.operand(operator)?));
        Self { text: text(), operator: Some(operator) }
    }

    /// The formula's text, in parentheses if its top operator is a logical one other than `within`.
    fn operand(self, within: &str) -> Result<String, ExprError> {
        let text = self.text?;
        Ok(if self.operator.is_some_and(|operator| operator != within) { format!("({text})") } else { text })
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
