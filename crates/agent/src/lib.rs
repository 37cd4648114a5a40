//! A model at work on a stage: the conversation, its loop and its tools.
