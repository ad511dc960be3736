use serde_json::{Value, json};

use super::{Expr, ExprError};

fn run(text: &str) -> Result<Value, ExprError> {
    let object = json!({
        "metadata": {"name": "Web", "generation": 2, "labels": {"a/b": "c", "d": "e"}},
        "status": {"count": 3, "share": 0.5, "conditions": [{"type": "Synced"}, {"type": "Ready", "status": "True"}]},
    });
    Expr::from(text).evaluate(&object, &[("refs", &json!({"issuer": {"kind": "Issuer"}}))])
}

#[test]
fn flux_s_language_is_understood() {
    for text in [
        "status.conditions.exists(c, c.status == 'True' && c.type == 'Ready')",
        "status.conditions.filter(c, c.type == 'Gone').all(c, c.status == 'True')",
        "status.conditions.filter(c, c.type == 'Ready')[0].status == 'True'",
        "status.conditions.map(c, c.type).join(',') == 'Synced,Ready'",
        "status.count + 1 == 4 && status.share < 1 && type(status.count) == int",
        "status.?missing.deeper.orValue(7) == 7 && !has(status.missing) && status.?count == optional.of(3)",
        "metadata.labels['a/b'] == 'c' && size(metadata.labels) == 2 && 'd' in metadata.labels",
        "metadata.labels.exists(key, metadata.labels[key] == 'e')",
        "metadata.?labels.orValue({}).size() == 2",
        "metadata.name.lowerAscii().replace('w', 'd').matches('^d.b$') && matches('a', 'a')",
        "base64.encode(b'a') == 'YQ==' && strings.quote('a') == '\"a\"'",
        "sets.contains([1, 2], [2]) && sets.intersects([1], [1, 2]) && !sets.equivalent([1], [1, 2])",
        "timestamp('2024-01-01T00:00:00Z') + duration('1h') > timestamp('2024-01-01T00:00:00Z')",
        "['', 'UTC'].all(zone, timestamp('2024-07-01T00:00:00+03:00').getHours(zone) == 21)",
        "['Europe/Paris', '+02:00', '2:00'].all(zone, timestamp('2024-07-01T00:00:00Z').getHours(zone) == 2)",
        "['America/St_Johns', '-03:30'].all(zone, timestamp('2024-01-01T00:00:00Z').getFullYear(zone) == 2023)",
        "timestamp('2024-01-01T00:00:00Z').getMinutes('-00:10') == 50 && duration('90m').getHours() == 1",
        "refs.issuer.kind == 'Issuer' && !has(refs.store)",
        "spec.missing || true",
        "[1].all(status, status == 1)",
        "true || math.abs(1) == 1",
    ] {
        assert_eq!(run(text), Ok(json!(true)), "{text}");
    }
    assert_eq!(run("[{'name': metadata.name}]"), Ok(json!([{"name": "Web"}])));
}

#[test]
fn a_bare_comparison_gets_the_interpreter_s_answer() {
    for field in ["metadata.name", "refs.issuer.kind", "metadata.labels", "metadata.gone", "gone", "has(metadata.name)"]
    {
        for text in ["Web", "Issuer"] {
            assert_eq!(run(&format!("{field} == '{text}'")), run(&format!("[{field}][0] == '{text}'")), "{field}");
        }
    }
}

#[test]
fn errors_are_told_apart() {
    for text in ["has(spec.x)", "status.missing == 1", "status.count + 'a'", "1 / 0", "'a'.matches('(')"] {
        assert!(matches!(run(text), Err(ExprError::Evaluation(_))), "{text}: {:?}", run(text));
    }
    for text in ["", "status.", "has(status)", "a = 1", "'é", "1 +"] {
        assert!(matches!(run(text), Err(ExprError::Syntax(_))), "{text}: {:?}", run(text));
    }
    for text in ["math.abs(1) == 1", "cel.bind(x, 1, x == 1)", "status.?count.optMap(n, n + 1).hasValue()"] {
        assert!(matches!(run(text), Err(ExprError::CannotTell(_))), "{text}: {:?}", run(text));
    }
}

#[test]
fn costly_and_deep_expressions_are_refused() {
    let hundred = format!("[{}0]", "0,".repeat(99));
    for text in [
        format!("{}true{} || true", format!("{hundred}.all(x, ").repeat(6), ")".repeat(6)),
        format!("['aaaaaaaa']{}.size() > 0", ".map(x, x + x)".repeat(60)),
        format!("[[1]]{}.size() > 0", ".map(x, [x, x])".repeat(60)),
        format!("'aaaaaaaa'{} == ''", ".replace('a', 'aaaaaaaaaaaaaaaa')".repeat(20)),
        format!("{}'\"'{} == ''", "strings.quote(".repeat(60), ")".repeat(60)),
        "'a'.matches('((a{100}){100}){100}')".to_owned(),
        format!("{}1{}", "(".repeat(40_000), ")".repeat(40_000)).replace("((", "-("),
        format!("{}1{}", "[".repeat(400), "]".repeat(400)),
        format!("1{}", "+1".repeat(49_000)),
        format!("status{}", ".a".repeat(49_000)),
        format!("'{}'", "a".repeat(100_000)),
    ] {
        assert!(matches!(run(&text), Err(ExprError::CannotTell(_))), "{text:.80}: {:?}", run(&text));
    }
}

#[test]
fn every_depth_within_the_limit_runs() {
    for depth in (1..40).chain([120]) {
        assert_eq!(run(&format!("1{}", "+1".repeat(2 * depth))), Ok(json!(2 * depth + 1)));
        assert_eq!(run(&format!("{}1{}", "int(".repeat(depth), ")".repeat(depth))), Ok(json!(1)));
        assert_eq!(run(&format!("{}true{}", "[1].all(x, ".repeat(depth), ")".repeat(depth))), Ok(json!(true)));
    }
    let names: Vec<_> = (0..2_000).map(|index| format!("metadata.name == 'n{index}'")).collect();
    assert_eq!(run(&names.join(" || ")), Ok(json!(false)));
}

#[test]
fn reads_follow_loops_and_optional_steps() {
    let expr =
        Expr::from("has(spec.a) && status.?b.c.orValue(1) == 1 && status.d.filter(x, x.e).all(y, y['f'] == int)");
    let mut reads: Vec<_> = expr.reads().iter().map(|read| (read.path.join("."), read.required)).collect();
    reads.sort();
    reads.dedup();
    let expected = [
        ("spec.a", 1),
        ("status.b.c", 1),
        ("status.d", 2),
        ("status.d.*", 3),
        ("status.d.*.e", 4),
        ("status.d.*.f", 4),
    ];
    assert_eq!(reads, expected.map(|(path, required)| (path.to_owned(), required)));
}
