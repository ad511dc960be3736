# A key moves from `data` to `stringData`, and another is left out of `stringData`.
# waiter: helm3
# before: eA==}, stringData: {b: z} => eA==, b: eg==}
# before: {c: x} => {c: x, d: z}
---
{apiVersion: v1, kind: Secret, metadata: {name: moved}, immutable: true, data: {a: eA==}, stringData: {b: z}}
---
{apiVersion: v1, kind: Secret, metadata: {name: shortened}, immutable: true, stringData: {c: x}}
