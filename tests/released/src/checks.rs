//! Checks that the compiler makes. Each is written like the declaration that it checks.

use std::marker::PhantomData;

/// The struct has exactly these public fields. After a final `..` it may have others, because it
/// was released with a private one and so cannot be built from outside.
macro_rules! fields {
    ($name:ident $(<$($argument:tt),*>)? { $($field:ident: $type:ty),* $(,)? }) => {
        const _: fn($name $(<$($argument),*>)?) = |$name { $($field),* }| {
            $($crate::checks::has_type!($field: $type);)*
        };
    };
    ($name:ident $(<$($argument:tt),*>)? { $($field:ident: $type:ty,)* .. }) => {
        const _: fn($name $(<$($argument),*>)?) = |$name { $($field,)* .. }| {
            $($crate::checks::has_type!($field: $type);)*
        };
    };
}

/// The enum has exactly these variants. After a final `..` it may gain others, because it is an
/// open list, such as the error codes.
macro_rules! variants {
    ($name:ident { $($variant:ident $(($($item:ty),*))? $({ $($field:ident: $type:ty),* $(,)? })?),* $(,)? }) => {
        const _: fn($name) = |value| match value {
            $($name::$variant { .. } => {})*
        };
        $($crate::checks::variant!($name::$variant $(($($item),*))? $({ $($field: $type),* })?);)*
    };
    ($name:ident { $($variant:ident $(($($item:ty),*))? $({ $($field:ident: $type:ty),* $(,)? })?,)* .. }) => {
        $($crate::checks::variant!($name::$variant $(($($item),*))? $({ $($field: $type),* })?);)*
    };
}

/// The variant can be built from exactly these parts.
macro_rules! variant {
    ($name:ident::$variant:ident) => {
        const _: $name = $name::$variant;
    };
    ($name:ident::$variant:ident($($item:ty),*)) => {
        const _: fn($($item),*) -> $name = $name::$variant;
    };
    ($name:ident::$variant:ident { $($field:ident: $type:ty),* }) => {
        const _: fn($($type),*) -> $name = |$($field),*| $name::$variant { $($field),* };
    };
}

/// Two statements, because in one the compiler would accept a type that only coerces to this one.
macro_rules! has_type {
    ($value:ident: $type:ty) => {
        let found = $crate::checks::type_of(&$value);
        let _: std::marker::PhantomData<$type> = found;
    };
}

macro_rules! implements {
    (dyn $trait:ident: $($traits:tt)+) => {
        const _: () = {
            const fn check<T: ?Sized + $($traits)+>() {}
            check::<dyn $trait>();
        };
    };
    ($type:ty: $($traits:tt)+) => {
        const _: () = {
            const fn check<T: $($traits)+>() {}
            check::<$type>();
        };
    };
}

pub(crate) use {fields, has_type, implements, variant, variants};

pub(crate) fn type_of<T>(_: &T) -> PhantomData<T> {
    PhantomData
}

/// A program may spawn the future on another thread.
pub(crate) fn sendable<F: Future + Send>(future: F) -> F {
    future
}
