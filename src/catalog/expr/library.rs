//! The functions that Flux offers: the standard ones, optional types, and the strings, sets and encoders extensions.

use std::sync::{Arc, LazyLock};

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelList, CelString, LIST_TYPE, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError, extensions};

use super::{cost, zones};

/// Replaces the library's `matches`, which may spend a tenth of a second compiling one pattern.
pub const MATCHES: &str = "@matches";
const MAX_PATTERN_BYTES: usize = 1 << 18;
const PATTERN_COST: usize = 500;

const FUNCTIONS: &str = "bool bytes charAt contains decode double duration dyn encode endsWith equivalent format \
    getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours getMilliseconds getMinutes getMonth \
    getSeconds hasValue indexOf int intersects join lastIndexOf lowerAscii matches none of ofNonZeroValue or orValue \
    quote replace reverse size split startsWith string substring timestamp trim type uint upperAscii value";

const NAMESPACES: [&str; 4] = ["base64", "optional", "sets", "strings"];
const TYPES: [&str; 9] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint"];

pub fn knows(function: &str) -> bool {
    FUNCTIONS.split(' ').any(|known| known == function)
}

pub fn is_namespace(name: &str) -> bool {
    NAMESPACES.contains(&name)
}

/// Whether an identifier belongs to the language, and so names no field.
pub fn is_reserved(name: &str) -> bool {
    is_namespace(name) || TYPES.contains(&name)
}

pub fn environment() -> Arc<Env> {
    // `build` fails only if two functions share a name, which the tests would catch.
    static SHARED: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(build().unwrap_or_default()));
    Arc::clone(&SHARED)
}

fn build() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.add_extension(extensions::strings)?;
    env.add_extension(extensions::encoders)?;
    env.add_extension(cost::extension)?;
    env.add_extension(zones::extension)?;
    env.add_overload(MATCHES, MATCHES, vec![STRING_TYPE, STRING_TYPE], matches)?;
    let sets: [(&str, Function); 3] = [
        ("sets.contains", |args| compare_sets(&args, includes)),
        ("sets.equivalent", |args| compare_sets(&args, |left, right| includes(left, right) && includes(right, left))),
        ("sets.intersects", |args| compare_sets(&args, |left, right| right.iter().any(|item| holds(left, &**item)))),
    ];
    for (name, function) in sets {
        env.add_overload(name, name, vec![LIST_TYPE, LIST_TYPE], function)?;
    }
    Ok(env)
}

type Items<'v> = [Box<dyn Val + 'v>];

fn holds(set: &Items<'_>, item: &dyn Val) -> bool {
    set.iter().any(|member| member.equals(item))
}

fn includes(set: &Items<'_>, subset: &Items<'_>) -> bool {
    subset.iter().all(|item| holds(set, &**item))
}

fn compare_sets<'b, 'v>(
    args: &[CowVal<'b, 'v>],
    test: fn(&Items<'_>, &Items<'_>) -> bool,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let list = |index: usize| args.get(index)?.downcast_ref::<CelList>();
    let (left, right) = list(0).zip(list(1)).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    cost::spend(cost::size(left).saturating_mul(right.len()))?;
    Ok(CowVal::owned(CelBool::from(test(left.inner(), right.inner()))))
}

fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let text = |index: usize| args.get(index)?.downcast_ref::<CelString>();
    let (subject, pattern) = text(0).zip(text(1)).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    cost::spend(PATTERN_COST + cost::size(subject).saturating_mul(pattern.len()))?;
    match regex::RegexBuilder::new(pattern).size_limit(MAX_PATTERN_BYTES).build() {
        Ok(pattern) => Ok(CowVal::owned(CelBool::from(pattern.is_match(subject)))),
        Err(regex::Error::CompiledTooBig(_)) => Err(cost::exhaust()),
        Err(_) => Err(ExecutionError::function_error("matches", "the pattern is not a regular expression")),
    }
}
