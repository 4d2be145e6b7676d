//! Analyses and rewrites that more than one target needs.

pub mod failure;
pub mod fold;
pub mod hazards;
pub mod patterns;
pub mod plan;
pub mod repeated;
