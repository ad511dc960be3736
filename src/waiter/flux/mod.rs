//! Flux's two controllers. Their wait settings are fields of the HelmRelease or Kustomization, never annotations.

mod controller;
mod expression;
mod helm_controller;
mod kustomize_controller;
mod owner;

pub use controller::{Controller, waits};
pub(super) use helm_controller::HelmController;
pub(super) use kustomize_controller::KustomizeController;
pub use kustomize_controller::is_applied_early;
