//! JSON to CEL and back.

use std::collections::{BTreeMap, HashMap};

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use serde_json::Value;

use super::{EVERY_ITEM, ExprError, FieldRead};

const MAX_DEPTH: usize = 100;

/// The fields that an expression reads. Only these are converted, so `spec.replicas` skips the pod template.
#[derive(Debug, Default)]
pub struct NeededFields {
    whole: bool,
    fields: BTreeMap<String, NeededFields>,
}

impl NeededFields {
    pub fn of(reads: &[FieldRead]) -> Self {
        let mut root = Self::default();
        for read in reads {
            let steps = read.path.iter().take_while(|step| *step != EVERY_ITEM);
            steps.fold(&mut root, |node, step| node.fields.entry(step.clone()).or_default()).whole = true;
        }
        root
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.fields.iter().map(|(name, wanted)| (name.as_str(), wanted))
    }

    fn field(&self, name: &str) -> Option<&Self> {
        if self.whole { Some(self) } else { self.fields.get(name) }
    }
}

pub fn to_cel<'v>(value: &'v Value, wanted: &NeededFields, depth: usize) -> Result<Box<dyn Val + 'v>, ExprError> {
    if depth > MAX_DEPTH {
        return Err(ExprError::CannotTell(format!("it reads a value that nests more than {MAX_DEPTH} deep")));
    }
    Ok(match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(flag) => Box::new(CelBool::from(*flag)),
        // Kubernetes decodes every whole number as int64, and CEL has no arithmetic between int and uint.
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(text) => Box::new(CelString::from(text.as_str())),
        Value::Array(items) => {
            let items: Result<Vec<_>, _> = items.iter().map(|item| to_cel(item, wanted, depth + 1)).collect();
            Box::new(CelList::from(items?))
        }
        Value::Object(fields) => {
            let mut map = HashMap::new();
            for (name, value) in fields {
                if let Some(wanted) = wanted.field(name) {
                    map.insert(CelMapKey::from(name.as_str()), to_cel(value, wanted, depth + 1)?);
                }
            }
            Box::new(CelMap::from(map))
        }
    })
}

pub fn to_json(value: &cel::Value) -> Result<Value, ExprError> {
    Ok(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(flag) => (*flag).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) => (*number).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::List(items) => Value::Array(items.iter().map(to_json).collect::<Result<_, _>>()?),
        cel::Value::Map(map) => {
            // Sorted, since the library's own order changes from run to run.
            let sorted: BTreeMap<_, _> = map.map.iter().map(|(key, value)| (key.to_string(), value)).collect();
            Value::Object(sorted.into_iter().map(|(key, value)| Ok((key, to_json(value)?))).collect::<Result<_, _>>()?)
        }
        other => return Err(ExprError::Evaluation(format!("the result is of type {}", other.type_of()))),
    })
}
