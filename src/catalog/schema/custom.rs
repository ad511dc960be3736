//! The schemas of CRDs. One is built only when an object of its version asks, and then once for the whole run.

use std::fmt;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::FieldSchema;
use crate::base::memo::Memo;
use crate::manifest::Object;

/// Holds the CRD, so that no other object takes its address.
type SchemaSlot = (Object, OnceLock<Option<Arc<FieldSchema>>>);

#[derive(Default)]
pub struct CustomSchemas(Memo<(usize, SmolStr), Arc<SchemaSlot>>);

impl CustomSchemas {
    /// `None` where the CRD has no schema for that version, or one that the API server would not take.
    pub fn of(&self, crd: &Object, version: &str) -> Option<Arc<FieldSchema>> {
        let slot = self.0.get(&(crd.address(), version.into()), || Arc::new((crd.clone(), OnceLock::new())));
        slot.1.get_or_init(|| crd.decode_schema(version).map(Arc::new)).clone()
    }
}

impl fmt::Debug for CustomSchemas {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CustomSchemas").finish_non_exhaustive()
    }
}
