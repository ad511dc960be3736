//! Look-ups of objects by something other than their name, such as the volumes of a storage class.

use std::sync::Arc;

use foldhash::HashMap;

use crate::base::memo::Memo;
use crate::manifest::Object;

/// One way to look the objects of a kind up.
pub struct ObjectLookup<'a> {
    /// Look-ups with one id share their index, so they must give the same keys.
    pub id: &'static str,
    pub group: &'static str,
    pub kind: &'static str,
    /// The keys under which an object is found.
    pub keys: &'a dyn Fn(&Object) -> Vec<String>,
}

type ObjectsByKey = HashMap<String, Arc<[Object]>>;

/// The indexes into one set of objects, each built when it is first needed.
#[derive(Debug, Default)]
pub struct LookupIndexes(Memo<&'static str, Arc<ObjectsByKey>>);

impl LookupIndexes {
    /// Those of `objects` that have the key, in order. `objects` is read only by the first call for a look-up.
    pub fn get<'o>(
        &self,
        lookup: &ObjectLookup,
        key: &str,
        objects: impl Iterator<Item = &'o Object>,
    ) -> Arc<[Object]> {
        let index = self.0.get(&lookup.id, || {
            let mut index: HashMap<String, Vec<Object>> = HashMap::default();
            for object in objects {
                (lookup.keys)(object).into_iter().for_each(|key| index.entry(key).or_default().push(object.clone()));
            }
            Arc::new(index.into_iter().map(|(key, objects)| (key, objects.into())).collect())
        });
        index.get(key).cloned().unwrap_or_default()
    }
}
