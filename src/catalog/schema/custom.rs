//! The schemas of CRDs. One is built only when an object of its version asks, and then once for the whole run.

use std::fmt;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::FieldSchema;
use crate::base::memo::Memo;
use crate::manifest::Object;

/// Where the schema is, and its version.
type SchemaKey = ((usize, Option<usize>), SmolStr);

/// Holds the CRD, so that nothing else takes its address or that of its text.
type SchemaSlot = (Object, OnceLock<Option<Arc<FieldSchema>>>);

#[derive(Default)]
pub struct CustomSchemas(Memo<SchemaKey, Arc<SchemaSlot>>);

impl CustomSchemas {
    /// `None` where the CRD has no schema for that version, or one that the API server would not take.
    pub fn of(&self, crd: &Object, version: &str) -> Option<Arc<FieldSchema>> {
        let slot =
            self.0.get(&(crd.schema_address(version), version.into()), || Arc::new((crd.clone(), OnceLock::new())));
        slot.1.get_or_init(|| crd.decode_schema(version).map(Arc::new)).clone()
    }
}

impl fmt::Debug for CustomSchemas {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CustomSchemas").finish_non_exhaustive()
    }
}
