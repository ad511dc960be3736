//! Resolves scalars as kubectl and Helm do: as YAML 1.1 through go-yaml v2, converted to JSON.

use base64::Engine;

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// The text as written.
    Text,
    /// The decoded content of a `!!binary` scalar.
    Decoded(String),
}

/// Resolves a scalar with neither quotes nor a tag.
pub fn resolve(text: &str) -> Scalar {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Scalar::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Scalar::Bool(false),
        _ if text.starts_with(|first| matches!(first, '0'..='9' | '+' | '-' | '.')) => {
            number(text).unwrap_or(Scalar::Text)
        }
        _ => Scalar::Text,
    }
}

/// Resolves a scalar tagged `!!name`, whether quoted or not.
pub fn resolve_tagged(name: &str, text: &str) -> Result<Scalar, String> {
    match (name, resolve(text)) {
        ("null", scalar @ Scalar::Null)
        | ("bool", scalar @ Scalar::Bool(_))
        | ("int", scalar @ Scalar::Int(_))
        | ("float", scalar @ (Scalar::Int(_) | Scalar::Float(_))) => Ok(scalar),
        ("null" | "bool" | "int" | "float", _) => Err(format!("this value is not a !!{name}")),
        ("timestamp", _) => Err("the tag !!timestamp is not supported: write the time as a string".into()),
        ("binary", _) => base64::engine::general_purpose::STANDARD
            .decode(text.replace(['\r', '\n'], ""))
            .map(|bytes| Scalar::Decoded(text_of_bytes(&bytes)))
            .map_err(|_| "this !!binary value is not base64".into()),
        _ => Ok(Scalar::Text),
    }
}

/// Go replaces each byte of an invalid UTF-8 sequence with U+FFFD, where Rust replaces the whole sequence once.
fn text_of_bytes(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER)))
        .collect()
}

fn number(text: &str) -> Option<Scalar> {
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => return Some(Scalar::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => return Some(Scalar::Float(f64::NEG_INFINITY)),
        ".nan" | ".NaN" | ".NAN" => return Some(Scalar::Float(f64::NAN)),
        _ if !text.contains('_') => return integer(text).or_else(|| float(text)),
        _ => {}
    }
    let digits = text.replace('_', "");
    if !text.starts_with('.') {
        return integer(&digits).or_else(|| float(&digits));
    }
    // With a leading dot, Go's own syntax applies: an underscore must be between two digits.
    let is_digit = |character: char| character.is_ascii_digit();
    let separates = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(separates).then(|| float(&digits))?
}

fn integer(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        return i64::from_str_radix(text.strip_prefix("0b")?, 2).ok().map(Scalar::Int);
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let signed = if text.starts_with('-') { -i128::from(magnitude) } else { i128::from(magnitude) };
    match i64::try_from(signed) {
        Ok(integer) => Some(Scalar::Int(integer)),
        Err(_) => (unsigned == text).then_some(Scalar::Float(magnitude as f64)),
    }
}

/// Rust accepts the same forms as go-yaml plus `inf` and `NaN`, which the filter removes.
fn float(text: &str) -> Option<Scalar> {
    text.parse().ok().filter(|float: &f64| float.is_finite()).map(Scalar::Float)
}

/// JSON has one kind of number, so `1.0` reaches the cluster as `1`.
pub fn float_value(float: f64) -> serde_json::Value {
    // Go prints the shortest form that round-trips, and kubectl parses that as an integer if it can.
    float.to_string().parse::<i64>().map_or_else(|_| float.into(), Into::into)
}

/// A float used as a key is written with Go's `%g`, at single precision.
pub fn float_key(float: f64) -> String {
    let float = float as f32;
    let scientific = format!("{float:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => float.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None if float.is_nan() => ".nan".into(),
        None => format!("{}.inf", if float < 0.0 { "-" } else { "" }),
    }
}
