//! Translates the CEL of the catalogue into Lua for Argo CD.
//!
//! A missing field is `nil` and never an error, so optional types need no translation. An unsupported construct yields
//! no script at all, since a wrong script would mislead.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr as CelNode, LiteralValue, operators as op};

use crate::catalog::expr::Expr;

/// Lua counts the items of a list from 1, and CEL from 0.
const AT: &str = "\
local function at(value, ...)
  for _, key in ipairs({...}) do
    if type(value) ~= \"table\" then return nil end
    if type(key) == \"number\" then key = key + 1 end
    value = value[key]
  end
  return value
end";

const ANY: &str = "\
local function any(list, test)
  for _, item in ipairs(list or {}) do
    if test(item) then return true end
  end
  return false
end";

const GIVEN: &str = "\
local function given(value, default)
  if value == nil then return default end
  return value
end";

/// The Lua definitions of the helper functions that `code` calls.
pub fn helpers(code: &str) -> impl Iterator<Item = &str> {
    let called = [("at(", AT), ("any(", ANY), ("given(", GIVEN)].into_iter().filter(|(call, _)| code.contains(call));
    called.flat_map(|(_, definition)| definition.lines())
}

#[derive(Default)]
pub struct Script {
    /// The script needs `useOpenLibs`, since Argo CD disables Lua's string library by default.
    pub uses_strings: bool,
    /// The loop variables in scope at the current node.
    bound: Vec<String>,
}

impl Script {
    pub fn translate(&mut self, expression: &Expr) -> Option<String> {
        self.node(expression.ast().ok()?)
    }

    fn node(&mut self, node: &IdedExpr) -> Option<String> {
        match &node.expr {
            CelNode::Literal(LiteralValue::String(text)) => Some(quote(text.inner())),
            CelNode::Literal(LiteralValue::Boolean(value)) => Some(value.inner().to_string()),
            CelNode::Literal(LiteralValue::Int(value)) => Some(value.inner().to_string()),
            CelNode::Literal(LiteralValue::Null) => Some("nil".to_owned()),
            CelNode::Ident(name) if self.bound.contains(name) => Some(format!("{name}_")),
            CelNode::Ident(name) => Some(format!("at(obj, {})", quote(name))),
            CelNode::Select(select) => {
                let value = step(&self.node(&select.operand)?, &quote(&select.field));
                Some(if select.test { format!("({value} ~= nil)") } else { value })
            }
            CelNode::List(list) => Some(format!("{{{}}}", self.nodes(&list.elements)?.join(", "))),
            CelNode::Map(map) if map.entries.is_empty() => Some("{}".to_owned()),
            CelNode::Call(call) => self.call(call),
            CelNode::Comprehension(comprehension) => self.quantifier(comprehension),
            _ => None,
        }
    }

    fn nodes<'n>(&mut self, nodes: impl IntoIterator<Item = &'n IdedExpr>) -> Option<Vec<String>> {
        nodes.into_iter().map(|node| self.node(node)).collect()
    }

    fn call(&mut self, call: &CallExpr) -> Option<String> {
        let operands = self.nodes(call.target.as_deref().into_iter().chain(&call.args))?;
        Some(match (call.func_name.as_str(), &operands[..]) {
            (op::LOGICAL_AND, [left, right]) => format!("({left} and {right})"),
            (op::LOGICAL_OR, [left, right]) => format!("({left} or {right})"),
            (op::LOGICAL_NOT, [operand]) => format!("(not {operand})"),
            // Lua compares tables by identity.
            (op::EQUALS | op::NOT_EQUALS, [_, right]) if right.starts_with('{') => return None,
            (op::EQUALS, [left, right]) => format!("({left} == {right})"),
            (op::NOT_EQUALS, [left, right]) => format!("({left} ~= {right})"),
            (name @ (op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS | op::SUBSTRACT), [left, right]) => {
                format!("(({left} or 0) {} ({right} or 0))", name.trim_matches('_'))
            }
            (op::CONDITIONAL, [test, yes, no]) => {
                format!("(function() if {test} then return {yes} end return {no} end)()")
            }
            (op::OPT_SELECT | op::INDEX | op::OPT_INDEX, [value, key]) => step(value, key),
            (op::IN, [item, list]) if list.starts_with('{') => {
                format!("any({list}, function(listed) return listed == {item} end)")
            }
            ("orValue", [value, default]) if default == "true" => {
                format!("given({value}, true)")
            }
            ("orValue", [value, default]) => format!("({value} or {default})"),
            (op::ADD, [left, right]) if is_text(left) || is_text(right) => format!("({left} .. {right})"),
            (name @ ("contains" | "startsWith"), [text, part]) => {
                self.uses_strings = true;
                format!(
                    "(string.find({text} or \"\", {part}, 1, true) {})",
                    if name == "contains" { "~= nil" } else { "== 1" }
                )
            }
            ("endsWith", [text, part]) => {
                self.uses_strings = true;
                format!("(string.sub({text} or \"\", -#({part})) == {part})")
            }
            ("hasValue", [value]) => format!("({value} ~= nil)"),
            ("size", [value]) => format!("#({value} or {{}})"),
            ("string", [value]) => format!("tostring({value})"),
            _ => return None,
        })
    }

    /// `exists` and `all`, which the parser has expanded into folds.
    fn quantifier(&mut self, fold: &ComprehensionExpr) -> Option<String> {
        let CelNode::Call(combine) = &fold.loop_step.expr else { return None };
        let list = self.node(&fold.iter_range)?;
        self.bound.push(fold.iter_var.clone());
        let test = combine.args.get(1).and_then(|test| self.node(test));
        let item = self.bound.pop()?;
        match combine.func_name.as_str() {
            op::LOGICAL_OR => Some(format!("any({list}, function({item}_) return {} end)", test?)),
            op::LOGICAL_AND => Some(format!("(not any({list}, function({item}_) return not {} end))", test?)),
            _ => None,
        }
    }
}

/// Whether an operand is a string literal, the only evidence that CEL's `+` concatenates and does not add.
fn is_text(operand: &str) -> bool {
    operand.trim_start_matches('(').starts_with('"')
}

/// Appends `key` to an `at(…)` look-up, or wraps `value` in a new one.
fn step(value: &str, key: &str) -> String {
    match value.strip_prefix("at(").and_then(|rest| rest.strip_suffix(')')) {
        Some(so_far) => format!("at({so_far}, {key})"),
        None => format!("at({value}, {key})"),
    }
}

fn quote(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
