//! Bounds the work of an evaluation.
//!
//! The CEL library has no cost limit, so the syntax tree is rewritten to enforce one. Each value that is read or that a
//! function returns goes through `@meter`, which charges its size. Operators are linear in their operands, which have
//! been charged already. A loop is charged in advance for its body, once per item.

use std::cell::Cell;

use cel::common::ast::{CallExpr, EntryExpr, Expr as CelNode, LiteralValue, operators};
use cel::common::types::{CelBytes, CelInt, CelList, CelMap, CelOptional, CelString, DYN_TYPE, INT_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError, IdedExpr};

use super::{ExprError, library, syntax};

/// A step is one node of the expression, one value, or eight bytes of text.
const BUDGET: usize = 1_000_000;
const BYTES_PER_STEP: usize = 8;

/// The most bytes in the argument that `replace` and `join` repeat for each piece of their target.
const MAX_FILLER: usize = 256;

/// `@meter(value, each)` returns `value`, and charges its size plus `each` steps per item.
const METER: &str = "@meter";
/// `@filler(text)` returns `text`, or exhausts the budget if it is longer than [`MAX_FILLER`].
const FILLER: &str = "@filler";

thread_local! {
    /// The steps left, or `None` once exhausted. Thread-local because CEL functions are plain pointers with no state.
    static REMAINING: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Exhaustion is tracked separately from the result, since `error || true` would hide an error.
pub fn within_budget<T>(evaluate: impl FnOnce() -> T) -> Result<T, ExprError> {
    REMAINING.set(Some(BUDGET));
    let result = evaluate();
    REMAINING.get().map(|_| result).ok_or_else(|| ExprError::CannotTell(format!("it costs more than {BUDGET} steps")))
}

pub fn spend(steps: usize) -> Result<(), ExecutionError> {
    REMAINING.set(REMAINING.get().and_then(|remaining| remaining.checked_sub(steps)));
    REMAINING.get().map(|_| ()).ok_or_else(exhaust)
}

pub fn exhaust() -> ExecutionError {
    REMAINING.set(None);
    ExecutionError::InternalError(String::new())
}

pub fn size(value: &dyn Val) -> usize {
    1 + if let Some(text) = value.downcast_ref::<CelString>() {
        text.len() / BYTES_PER_STEP
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| size(&**item)).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().map(|(key, value)| size(key.inner()) + size(&**value)).sum()
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        bytes.inner().len() / BYTES_PER_STEP
    } else {
        value.downcast_ref::<CelOptional>().and_then(CelOptional::option).map_or(0, size)
    }
}

pub fn extension(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(METER, METER, vec![DYN_TYPE, INT_TYPE], meter)?;
    env.add_overload(FILLER, FILLER, vec![DYN_TYPE], filler)
}

fn meter<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let each = args.pop().and_then(|each| each.downcast_ref::<CelInt>().map(|each| *each.inner())).unwrap_or(0);
    let value = args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    spend(0)?;
    let items = if each == 0 { 0 } else { value.as_sizer().map_or(0, |sizer| *sizer.size().inner()) };
    spend(size(&*value).saturating_add(usize::try_from(items.saturating_mul(each)).unwrap_or(usize::MAX)))?;
    Ok(value)
}

fn filler<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    args.pop().filter(|text| size(&**text) <= 1 + MAX_FILLER / BYTES_PER_STEP).ok_or_else(exhaust)
}

pub fn instrument(expr: &mut IdedExpr) {
    instrument_inside(expr);
    let is_charged = match &expr.expr {
        // A loop's accumulator (`@result`) is not wrapped: the library would no longer append to it in place.
        CelNode::Ident(name) => !name.starts_with('@') && !library::is_namespace(name),
        CelNode::Select(select) => !select.test,
        CelNode::Call(call) => !syntax::is_operator(call) || is_lookup(call),
        _ => false,
    };
    if is_charged {
        charge(expr, 0);
    }
}

fn is_lookup(call: &CallExpr) -> bool {
    matches!(call.func_name.as_str(), operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT)
}

fn instrument_inside(expr: &mut IdedExpr) {
    match &mut expr.expr {
        // In `a.b.c`, only the final value is charged.
        CelNode::Select(select) => instrument_operand(&mut select.operand),
        CelNode::Call(call) => instrument_call(call),
        CelNode::Comprehension(each) => {
            let body = syntax::nodes(&each.loop_step).map(|(node, _)| weight(node)).sum();
            instrument_operand(&mut each.iter_range);
            charge(&mut each.iter_range, body);
            instrument(&mut each.loop_step);
        }
        CelNode::List(list) => list.elements.iter_mut().for_each(instrument),
        CelNode::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    instrument(&mut entry.key);
                    instrument(&mut entry.value);
                }
            }
        }
        CelNode::Ident(_) | CelNode::Literal(_) | CelNode::Struct(_) | CelNode::Unspecified => {}
    }
}

fn instrument_operand(operand: &mut IdedExpr) {
    match operand.expr {
        CelNode::Ident(_) | CelNode::Select(_) => instrument_inside(operand),
        _ => instrument(operand),
    }
}

fn instrument_call(call: &mut CallExpr) {
    let is_lookup = is_lookup(call);
    for (index, argument) in call.args.iter_mut().enumerate() {
        if is_lookup && index == 0 { instrument_operand(argument) } else { instrument(argument) }
    }
    if let Some(target) = &mut call.target {
        instrument(target);
    }
    let filler = match call.func_name.as_str() {
        "replace" => call.args.get_mut(1),
        "join" => call.args.first_mut(),
        "matches" => {
            call.func_name = library::MATCHES.to_owned();
            call.args.splice(..0, call.target.take().map(|target| *target));
            return;
        }
        name if name.starts_with("get") && library::knows(name) => return super::zones::apply_first(call),
        _ => None,
    };
    if let Some((filler, target)) = filler.zip(call.target.as_deref_mut()) {
        wrap(filler, FILLER, None);
        charge(target, MAX_FILLER / BYTES_PER_STEP);
    }
}

fn weight(node: &IdedExpr) -> usize {
    match &node.expr {
        CelNode::Literal(literal) => size(&*literal.to_val()),
        _ => 1,
    }
}

fn charge(expr: &mut IdedExpr, each: usize) {
    let each = LiteralValue::Int(i64::try_from(each).unwrap_or(i64::MAX).into());
    wrap(expr, METER, Some(IdedExpr { id: 0, expr: CelNode::Literal(each) }));
}

/// Replaces `expr` with `function(expr, argument)`.
pub fn wrap(expr: &mut IdedExpr, function: &str, argument: Option<IdedExpr>) {
    let args = std::iter::once(std::mem::take(expr)).chain(argument).collect();
    expr.expr = CelNode::Call(CallExpr { func_name: function.to_owned(), target: None, args });
}
