//! CEL as Flux runs it: the variables are the object's top-level fields.
//!
//! Expressions come from manifests, so none may panic, overflow the stack or run for long. Past a limit the answer is
//! [`ExprError::CannotTell`], never a verdict.

mod cost;
mod formula;
mod library;
mod program;
mod syntax;
#[cfg(test)]
mod tests;
mod values;
mod zones;

use std::sync::{Arc, OnceLock};

use cel::IdedExpr;
pub use formula::Formula;
use program::CompiledExpr;
use serde::Deserialize;
use serde_json::Value;
pub use syntax::{EVERY_ITEM, FieldRead};

use crate::manifest::Fields;

/// An expression, compiled on first use. Cheap to clone, and clones share the compiled form.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Value")]
pub struct Expr(Arc<LazyExpr>);

/// YAML reads the expression `true` as a boolean.
impl From<Value> for Expr {
    fn from(written: Value) -> Self {
        written.printed().into()
    }
}

#[derive(Debug)]
struct LazyExpr {
    text: String,
    program: OnceLock<Result<CompiledExpr, ExprError>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExprError {
    #[error("it does not parse: {0}")]
    Syntax(String),
    /// Evaluation would fail in Flux too, such as on a missing field.
    #[error("{0}")]
    Evaluation(String),
    /// Flux may succeed, but our library lacks a function or the expression exceeds our limits.
    #[error("cannot tell: {0}")]
    CannotTell(String),
}

impl From<String> for Expr {
    fn from(text: String) -> Self {
        Self(Arc::new(LazyExpr { text, program: OnceLock::new() }))
    }
}

impl From<&str> for Expr {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Expr {
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Compiles the expression without running it.
    pub fn check(&self) -> Result<(), ExprError> {
        self.program().map(|_| ())
    }

    /// The syntax tree, with macros expanded into comprehensions. At most 250 levels deep.
    pub fn ast(&self) -> Result<&IdedExpr, ExprError> {
        self.program().map(|program| &program.ast)
    }

    /// The fields that the expression reads, in order of appearance. Empty if it does not compile.
    pub fn reads(&self) -> Vec<FieldRead> {
        self.ast().map(syntax::reads).unwrap_or_default()
    }

    /// Evaluates with the top-level fields of `object` and the pairs in `extra` as variables.
    pub fn evaluate(&self, object: &Value, extra: &[(&str, &Value)]) -> Result<Value, ExprError> {
        self.program()?.run(object, extra)
    }

    pub fn test(&self, object: &Value) -> Result<bool, ExprError> {
        self.evaluate(object, &[])?.as_bool().ok_or_else(|| ExprError::Evaluation("the result is not a boolean".into()))
    }

    fn program(&self) -> Result<&CompiledExpr, ExprError> {
        self.0.program.get_or_init(|| CompiledExpr::compile(self.text())).as_ref().map_err(Clone::clone)
    }
}
