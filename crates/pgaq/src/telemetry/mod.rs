//! OpenTelemetry spans around enqueues and handlers. Without the feature, they compile to nothing.

#[cfg(not(feature = "opentelemetry"))]
mod off;
#[cfg(feature = "opentelemetry")]
mod on;

#[cfg(not(feature = "opentelemetry"))]
pub(crate) use off::Operation;
#[cfg(feature = "opentelemetry")]
pub(crate) use on::Operation;
