//! One `Debug` for every type whose insides would tell a reader nothing.

macro_rules! opaque_debug {
    ($($name:ident<$($argument:tt),+> $(for $item:ident)?),+ $(,)?) => {$(
        impl $(<$item>)? std::fmt::Debug for $name<$($argument),+> {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(concat!(stringify!($name), " { .. }"))
            }
        }
    )+};
}

pub(crate) use opaque_debug;
