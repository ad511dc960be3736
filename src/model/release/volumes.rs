//! The ways in which a claim finds its PersistentVolume and its StorageClass.

use serde_json::Value;

use super::ObjectLookup;
use crate::manifest::Object;
use crate::model::facts::Class;

const fn volumes_by(id: &'static str, keys: &'static dyn Fn(&Object) -> Vec<String>) -> ObjectLookup<'static> {
    ObjectLookup { id, group: "", kind: "PersistentVolume", keys }
}

const fn classes_by(id: &'static str, keys: &'static dyn Fn(&Object) -> Vec<String>) -> ObjectLookup<'static> {
    ObjectLookup { id, group: "storage.k8s.io", kind: "StorageClass", keys }
}

pub const VOLUMES_BY_NAME: ObjectLookup = volumes_by("volumes by name", &name);
pub const VOLUMES_BY_CLAIM: ObjectLookup =
    volumes_by("volumes by claim", &|volume| stated(&volume["spec"]["claimRef"]["name"]));
pub const VOLUMES_BY_CLASS: ObjectLookup =
    volumes_by("volumes by class", &|volume| stated(&volume["spec"]["storageClassName"]));
/// The volumes that leave their class out, under the empty key.
pub const CLASSLESS_VOLUMES: ObjectLookup = volumes_by("classless volumes", &|volume| {
    Vec::from_iter(volume["spec"]["storageClassName"].is_null().then(String::new))
});
pub const CLASSES_BY_NAME: ObjectLookup = classes_by("storage classes by name", &name);
/// The default one has the key `true`.
pub const CLASSES_BY_DEFAULT: ObjectLookup =
    classes_by("default storage classes", &|class| vec![Class::of(class.value()).default.to_string()]);

fn name(object: &Object) -> Vec<String> {
    vec![object.name().to_owned()]
}

fn stated(field: &Value) -> Vec<String> {
    Vec::from_iter(field.as_str().map(str::to_owned))
}
