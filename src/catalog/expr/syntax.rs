//! Analyses a CEL syntax tree: its depth, the functions that it calls and the fields that it reads.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr as CelNode, LiteralValue, operators};

use super::library;

/// The step in a [`FieldRead`] that stands for any item of a list, or for a key that is only known at run time.
pub const EVERY_ITEM: &str = "*";

/// A field that an expression reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldRead {
    /// The path, starting at the variable. `status.conditions.exists(c, c.type == 'A')` reads `status.conditions` and
    /// `status.conditions.*.type`.
    pub path: Vec<String>,
    /// How many leading steps must exist for the read to succeed. It is less than the path's length under `has()`
    /// and after `.?`.
    pub required: usize,
}

pub fn children(expr: &IdedExpr) -> Vec<&IdedExpr> {
    match &expr.expr {
        CelNode::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        CelNode::Comprehension(each) => {
            vec![&each.iter_range, &each.accu_init, &each.loop_cond, &each.loop_step, &each.result]
        }
        CelNode::List(list) => list.elements.iter().collect(),
        CelNode::Map(map) => map.entries.iter().flat_map(|entry| entry_parts(&entry.expr)).collect(),
        CelNode::Struct(message) => message.entries.iter().flat_map(|entry| entry_parts(&entry.expr)).collect(),
        CelNode::Select(select) => vec![&select.operand],
        CelNode::Ident(_) | CelNode::Literal(_) | CelNode::Unspecified => Vec::new(),
    }
}

fn entry_parts(entry: &EntryExpr) -> Vec<&IdedExpr> {
    match entry {
        EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
        EntryExpr::StructField(field) => vec![&field.value],
    }
}

/// Every node with its depth. Iterative, so that it is safe on a tree of unchecked depth.
pub fn nodes(root: &IdedExpr) -> impl Iterator<Item = (&IdedExpr, usize)> {
    let mut pending = vec![(root, 1)];
    std::iter::from_fn(move || {
        let (node, depth) = pending.pop()?;
        pending.extend(children(node).into_iter().rev().map(|child| (child, depth + 1)));
        Some((node, depth))
    })
}

pub fn is_operator(call: &CallExpr) -> bool {
    !call.func_name.starts_with(|first: char| first.is_ascii_alphabetic())
}

/// The named functions that are called, without their namespaces.
pub fn functions(root: &IdedExpr) -> impl Iterator<Item = &str> {
    nodes(root).filter_map(|(node, _)| match &node.expr {
        CelNode::Call(call) if !is_operator(call) => Some(call.func_name.as_str()),
        _ => None,
    })
}

pub fn reads(root: &IdedExpr) -> Vec<FieldRead> {
    let mut finder = ReadCollector::default();
    finder.visit(root);
    finder.found
}

#[derive(Default)]
struct ReadCollector<'a> {
    /// The variables of the enclosing loops, innermost last, each with the field that it ranges over if that is known.
    loops: Vec<(&'a str, Option<FieldRead>)>,
    found: Vec<FieldRead>,
}

impl<'a> ReadCollector<'a> {
    fn visit(&mut self, expr: &'a IdedExpr) {
        let read = self.follow(expr);
        self.found.extend(read);
    }

    /// Returns the field that `expr` evaluates to, for the caller to extend or record. Records other reads inside it.
    fn follow(&mut self, expr: &'a IdedExpr) -> Option<FieldRead> {
        match &expr.expr {
            CelNode::Ident(name) => match self.loops.iter().rev().find(|(variable, _)| variable == name) {
                Some((_, range)) => range.clone(),
                None if library::is_reserved(name) => None,
                None => Some(FieldRead { path: vec![name.trim_start_matches('.').to_owned()], required: 1 }),
            },
            CelNode::Select(select) => Some(self.follow(&select.operand)?.then(&select.field, select.test)),
            CelNode::Call(call) => self.follow_call(expr, call),
            CelNode::Comprehension(each) => self.follow_loop(each),
            _ => self.visit_children(expr),
        }
    }

    fn follow_call(&mut self, expr: &'a IdedExpr, call: &'a CallExpr) -> Option<FieldRead> {
        match (call.func_name.as_str(), call.target.as_deref(), call.args.as_slice()) {
            (name @ (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT), None, [operand, key]) => {
                let operand = self.follow(operand);
                self.visit(key);
                let step = match &key.expr {
                    CelNode::Literal(LiteralValue::String(key)) => key.inner(),
                    _ => EVERY_ITEM,
                };
                Some(operand?.then(step, name != operators::INDEX))
            }
            ("orValue", Some(target), [fallback]) => {
                let read = self.follow(target);
                self.visit(fallback);
                read
            }
            _ => self.visit_children(expr),
        }
    }

    fn follow_loop(&mut self, each: &'a ComprehensionExpr) -> Option<FieldRead> {
        let range = self.follow(&each.iter_range);
        self.found.extend(range.clone());
        self.visit(&each.accu_init);
        let outer = self.loops.len();
        self.loops.push((&each.accu_var, None));
        self.loops.push((&each.iter_var, range.clone().map(|range| range.then(EVERY_ITEM, false))));
        for part in [&each.loop_cond, &each.loop_step, &each.result] {
            self.visit(part);
        }
        self.loops.truncate(outer);
        range.filter(|_| is_filter(each))
    }

    fn visit_children(&mut self, expr: &'a IdedExpr) -> Option<FieldRead> {
        for child in children(expr) {
            self.visit(child);
        }
        None
    }
}

/// Whether the loop is `filter`, whose result has the same items as its range: `guard ? result + [item] : result`.
fn is_filter(each: &ComprehensionExpr) -> bool {
    let appended = children(&each.loop_step).get(1).and_then(|sum| children(sum).get(1).copied());
    matches!(appended.map(|list| &list.expr), Some(CelNode::List(list))
        if matches!(list.elements.as_slice(), [item] if matches!(&item.expr, CelNode::Ident(name) if *name == each.iter_var)))
}

impl FieldRead {
    fn then(mut self, step: &str, optional: bool) -> Self {
        if !optional && self.required == self.path.len() {
            self.required += 1;
        }
        self.path.push(step.to_owned());
        self
    }
}
