//! Compiles and runs one expression, within limits.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cel::parser::{ParseErrors, PrattParser};
use cel::{Context, ExecutionError, IdedExpr};
use serde_json::Value;

use super::values::{self, NeededFields};
use super::{ExprError, cost, library, syntax};

/// The limits on length and nesting are cel-go's own.
const MAX_LENGTH: usize = 100_000;
const MAX_DEPTH: u16 = 250;

/// A longer or deeper expression gets its own thread with a large stack, to avoid overflowing the caller's.
const SHORT: usize = 1_000;
const SHALLOW: usize = 16;
const LARGE_STACK: usize = 128 << 20;

#[derive(Debug)]
pub struct CompiledExpr {
    pub ast: IdedExpr,
    metered: IdedExpr,
    deep: bool,
    wanted: NeededFields,
    unknown_function: Option<String>,
}

impl CompiledExpr {
    pub fn compile(text: &str) -> Result<Self, ExprError> {
        if text.chars().count() > MAX_LENGTH {
            return Err(ExprError::CannotTell(format!("it is longer than {MAX_LENGTH} characters")));
        }
        let openers = text.bytes().filter(|byte| b"([{?!-".contains(byte)).count();
        contained(text.len() > SHORT || openers > 4 * SHALLOW, || {
            let parser = PrattParser::new().enable_optional_syntax(true).max_recursion_depth(MAX_DEPTH);
            let ast = parser.parse(text).map_err(|errors| syntax_error(&errors))?;
            let depth = syntax::nodes(&ast).map(|(_, depth)| depth).max().unwrap_or_default();
            if depth > MAX_DEPTH.into() {
                return Err(too_deep());
            }
            let unknown_function = syntax::functions(&ast).find(|name| !library::knows(name)).map(str::to_owned);
            let mut metered = ast.clone();
            cost::instrument(&mut metered);
            Ok(Self {
                metered,
                deep: depth > SHALLOW,
                wanted: NeededFields::of(&syntax::reads(&ast)),
                unknown_function,
                ast,
            })
        })
    }

    pub fn run(&self, object: &Value, extra: &[(&str, &Value)]) -> Result<Value, ExprError> {
        let variable = |name: &str| {
            extra.iter().find(|(key, _)| *key == name).map(|(_, value)| *value).or_else(|| object.get(name))
        };
        contained(self.deep, || {
            let mut context = Context::with_env(library::environment());
            for (name, wanted) in self.wanted.fields() {
                if let Some(value) = variable(name) {
                    context.add_variable_as_val(name, values::to_cel(value, wanted, 0)?);
                }
            }
            let result = cost::within_budget(|| context.resolve(&self.metered))?;
            values::to_json(&result.map_err(|error| self.evaluation_error(&error))?)
        })
    }

    fn evaluation_error(&self, error: &ExecutionError) -> ExprError {
        // An unknown macro fails on its loop variable before its name is looked up, so it may cause any error.
        if let Some(name) = &self.unknown_function {
            return ExprError::CannotTell(format!("waitlint does not know the function `{name}`"));
        }
        ExprError::Evaluation(match error {
            ExecutionError::NoSuchKey(key) => format!("no such key: {key}"),
            ExecutionError::UndeclaredReference(name) => format!("the object has no `{name}`"),
            other => other.to_string().chars().take(200).collect(),
        })
    }
}

fn too_deep() -> ExprError {
    ExprError::CannotTell(format!("it nests more than {MAX_DEPTH} deep"))
}

fn syntax_error(errors: &ParseErrors) -> ExprError {
    if errors.errors.iter().any(|error| error.msg.to_lowercase().contains("recursion limit")) {
        return too_deep();
    }
    ExprError::Syntax(errors.errors.first().map_or_else(String::new, |error| {
        let message: String = error.msg.trim_start_matches("Syntax error: ").chars().take(200).collect();
        match error.pos {
            (1, column) => format!("{message} (column {column})"),
            (line, column) if line > 1 => format!("{message} (line {line}, column {column})"),
            _ => message,
        }
    }))
}

/// Runs CEL library code, catching its panics and, if `large`, giving its recursion a large stack.
fn contained<T: Send>(large: bool, work: impl FnOnce() -> Result<T, ExprError> + Send) -> Result<T, ExprError> {
    let outcome = if large {
        std::thread::scope(|scope| {
            std::thread::Builder::new().stack_size(LARGE_STACK).spawn_scoped(scope, work).ok()?.join().ok()
        })
    } else {
        catch_unwind(AssertUnwindSafe(work)).ok()
    };
    outcome.unwrap_or_else(|| Err(ExprError::CannotTell("the CEL library gave up on it".into())))
}
