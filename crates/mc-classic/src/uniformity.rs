//! Statistical tests for a sequence of uniforms.
