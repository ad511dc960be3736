//! Answers `a.b == 'text'` without the interpreter, whose set-up would be a twentieth of a small render.

use cel::IdedExpr;
use cel::common::ast::{Expr as CelNode, LiteralValue, operators};
use serde_json::Value;

use super::library;

/// `None` for any other expression, or if the field is not a string. The interpreter then evaluates it.
pub fn answer<'v>(expr: &IdedExpr, variable: &dyn Fn(&str) -> Option<&'v Value>) -> Option<bool> {
    let CelNode::Call(call) = &expr.expr else { return None };
    match (call.func_name.as_str(), call.args.as_slice()) {
        (operators::EQUALS, [left, IdedExpr { expr: CelNode::Literal(LiteralValue::String(text)), .. }]) => {
            Some(field(left, variable)?.as_str()? == text.inner())
        }
        _ => None,
    }
}

fn field<'v>(expr: &IdedExpr, variable: &dyn Fn(&str) -> Option<&'v Value>) -> Option<&'v Value> {
    match &expr.expr {
        CelNode::Ident(name) if !library::is_reserved(name) => variable(name),
        CelNode::Select(select) if !select.test => field(&select.operand, variable)?.get(&select.field),
        _ => None,
    }
}
