//! `investigate` and `replay`, with a real sandbox and a scripted model.

mod challenge;
mod false_fixes;
mod false_reproductions;
mod history;
mod input;
mod isolation;
mod network;
mod outcomes;
mod replay;
mod runaways;
mod runners;
pub mod scene;
mod secrets;
mod tools;
mod witness;
mod workspaces;
