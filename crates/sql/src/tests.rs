//! What is translated, and what is refused.
