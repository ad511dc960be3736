//! Outsize input and a failing environment each end quickly and cleanly.
#![cfg(test)]

mod environment;
mod layers;
mod limits;
#[path = "../support/mod.rs"]
mod support;
mod threads;

/// Enough LoadBalancer Services to fill a pipe, and to be parsed in parallel.
fn services() -> String {
    let service = |index| {
        format!(
            "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: web-{index}\nspec:\n  type: LoadBalancer\n  # {:1000}\n",
            ""
        )
    };
    (0..200).map(service).collect()
}
