//! Implements the time zone argument of `t.getHours('Europe/Paris')` and the other timestamp getters.
//!
//! The CEL library's own table of zones is full of pointers that the loader relocates at each start, which adds 7% to
//! the instructions of a small render. So `.cargo/config.toml` leaves it out of the build, and jiff's table is used.

use std::time::Duration;

use cel::common::ast::CallExpr;
use cel::common::types::{CelString, CelTimestamp, STRING_TYPE, TIMESTAMP_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError};
use jiff::fmt::temporal::DateTimeParser;

const AS_LOCAL: &str = "@as_local";

pub fn extension(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(AS_LOCAL, AS_LOCAL, vec![TIMESTAMP_TYPE, STRING_TYPE], as_local)
}

/// Turns `t.getHours(zone)` into `@as_local(t, zone).getHours()`.
pub fn apply_first(call: &mut CallExpr) {
    if let Some(target) = call.target.as_deref_mut().filter(|_| call.args.len() == 1) {
        super::cost::wrap(target, AS_LOCAL, call.args.pop());
    }
}

/// Shifts a timestamp by the zone's offset, so that its UTC fields are the zone's local time.
fn as_local<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let moment = args.first().and_then(|it| it.downcast_ref::<CelTimestamp>());
    let zone = args.get(1).and_then(|it| it.downcast_ref::<CelString>());
    let (moment, zone) = moment.zip(zone).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let (moment, zone) = (moment.inner().to_utc(), zone.inner());
    let offset = offset(zone, moment.timestamp());
    let offset =
        offset.ok_or_else(|| ExecutionError::function_error("timezone", format!("unknown time zone {zone}")))?;
    let shift = Duration::from_secs(offset.unsigned_abs().into());
    Ok(CowVal::owned(CelTimestamp::from(if offset < 0 { moment - shift } else { moment + shift }.fixed_offset())))
}

/// The UTC offset in seconds at Unix time `second`. `zone` is a name, or an offset such as `+02:00` or `2:00`.
fn offset(zone: &str, second: i64) -> Option<i32> {
    let written = match zone.split_once(':') {
        Some((hours, minutes)) => {
            let sign = if hours.starts_with('-') { '-' } else { '+' };
            format!("{sign}{:0>2}:{minutes:0>2}", hours.trim_start_matches(['+', '-']))
        }
        None => if zone.is_empty() { "UTC" } else { zone }.to_owned(),
    };
    let zone = DateTimeParser::new().parse_time_zone(written).ok()?;
    Some(zone.to_offset(jiff::Timestamp::from_second(second).ok()?).seconds())
}
