//! The `argocd-cm` entry that makes Argo CD judge a kind as the catalogue does.

use super::lua;
use crate::catalog::expr::Formula;
use crate::manifest::Object;
use crate::waiter::kind_tests::KindTests;
use crate::waiter::readiness::IGNORE_HEALTH;

/// With `heeds_annotation`, the script reports Healthy for objects annotated with [`IGNORE_HEALTH`].
pub fn entry(object: &Object, tests: &KindTests, heeds_annotation: bool) -> Option<String> {
    let mut script = lua::Script::default();
    let mut checks: Vec<(String, &str)> = Vec::new();
    if heeds_annotation {
        checks.push((format!("at(obj, \"metadata\", \"annotations\", \"{IGNORE_HEALTH}\") == \"true\""), "Healthy"));
    }
    let is_stale = "type(seen) == \"number\" and seen ~= obj.metadata.generation";
    checks.push((is_stale.to_owned(), "Progressing"));
    let mut translate = |test: &Formula| script.translate(&test.join().ok()?);
    if let Some(failed) = &tests.failed {
        checks.push((translate(failed)?, "Degraded"));
    }
    checks.push((translate(&tests.ready)?, "Healthy"));

    let mut body = "local seen = at(obj, \"status\", \"observedGeneration\")\n".to_owned();
    for (test, health) in checks {
        body += &format!("if {test} then\n  return {{status = \"{health}\"}}\nend\n");
    }
    body += "return {status = \"Progressing\"}";
    let lines: Vec<&str> = lua::helpers(&body).chain(body.lines()).collect();
    let key = match object.group() {
        "" => format!("resource.customizations.health.{}", object.kind()),
        group => format!("resource.customizations.health.{group}_{}", object.kind()),
    };
    let is_plain = key.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter));
    let open_libs = if script.uses_strings {
        format!("  {}: \"true\"\n", key.replacen("health", "useOpenLibs", 1))
    } else {
        String::new()
    };
    is_plain.then(|| format!("data:\n{open_libs}  {key}: |\n    {}\n", lines.join("\n    ")))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use serde_json::Value;

    use super::*;
    use crate::catalog::{Catalog, State};

    fn literal(value: &Value) -> String {
        let table = |fields: Vec<String>| format!("{{{}}}", fields.join(", "));
        match value {
            Value::Null => "nil".to_owned(),
            Value::String(text) => format!("[==[{text}]==]"),
            Value::Array(items) => table(items.iter().map(literal).collect()),
            Value::Object(fields) => {
                table(fields.iter().map(|(key, value)| format!("[ [[{key}]] ] = {}", literal(value))).collect())
            }
            scalar => scalar.to_string(),
        }
    }

    #[test]
    #[ignore = "needs the tools of scripts/test"]
    fn real_lua_gives_each_sample_its_state() {
        let (mut program, mut expected, mut untranslated) = (String::new(), String::new(), 0);
        let entries: Vec<_> = Catalog::default().entries().into_iter().filter(|kind| kind.ready.is_some()).collect();
        for kind in &entries {
            let Some(yaml) =
                entry(&Object::from_value(kind.example(&kind.samples[0])), &KindTests::of(kind).unwrap(), false)
            else {
                untranslated += 1;
                continue;
            };
            let data = serde_yaml::from_str::<Value>(&yaml).unwrap()["data"].clone();
            let script = data.as_object().unwrap().values().next_back().unwrap().as_str().unwrap();
            let closed = if yaml.contains("useOpenLibs") { "" } else { "local string = nil" };
            program += &format!("check = function(obj) {closed}\n{script} end\n");
            for sample in kind.samples.iter().filter(|sample| sample.status.is_some()) {
                let name = format!("{}.{} {}", kind.kind, kind.group, sample.means);
                program += &format!("print([==[{name}: ]==] .. check({}).status)\n", literal(&kind.example(sample)));
                let health = match sample.state {
                    State::Ready => "Healthy",
                    State::Failed => "Degraded",
                    State::Pending | State::Unknown => "Progressing",
                };
                expected += &format!("{name}: {health}\n");
            }
        }
        let lua = concat!(env!("CARGO_MANIFEST_DIR"), "/.tools/extra/bin/lua");
        let mut child = Command::new(lua)
            .arg("-")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("run scripts/test, which installs lua");
        child.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
        let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        let wrong: Vec<_> = printed.lines().zip(expected.lines()).filter(|(got, wanted)| got != wanted).collect();
        assert_eq!((wrong, printed.lines().count()), (vec![], expected.lines().count()));
        assert!(untranslated * 10 < entries.len(), "{untranslated} of {} kinds have no script", entries.len());
    }
}
