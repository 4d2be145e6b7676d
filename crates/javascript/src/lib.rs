//! A compiler from JavaScript to the IR.
