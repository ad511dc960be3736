//! Does at build time what would otherwise be the greater part of a small render.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, io};

use serde_json::Value;

/// Embeds `rules/*.yaml` as JSON, in a table sorted by group and kind, so that adding a group is adding a file.
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "yaml") && !path.to_string_lossy().contains("/."));
    paths.sort();

    let (mut kinds, mut webhooks) = (Vec::new(), Vec::new());
    for path in paths {
        let file: Value = serde_saphyr::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let listed = |key: &str| file[key].as_array().into_iter().flatten();
        kinds.extend(listed("kinds").map(|entry| (text(&file["group"]), text(&entry["kind"]), entry.to_string())));
        webhooks.extend(listed("webhooks").cloned());
    }
    kinds.sort();

    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let products: Value = serde_saphyr::from_str(&fs::read_to_string("rules/products/built-in.yaml")?)?;
    fs::write(out.join("products.json"), products["products"].to_string())?;
    fs::write(out.join("kinds.rs"), format!("&{kinds:?}"))?;
    Ok(fs::write(out.join("webhooks.json"), Value::Array(webhooks).to_string())?)
}
