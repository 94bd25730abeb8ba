//! Pieces of pages. Each renders by itself, so a page can hold it and so can a later update.

mod actions;
mod activity;
mod bar;
mod definition;
mod estimate;
mod log;
mod marks;
mod pager;
mod project_choice;
mod refusal;
mod runs;
mod share_bar;
mod shares;

use askama::filters::HtmlSafe;

pub(crate) use actions::Actions;
pub(crate) use activity::Activity;
pub(crate) use bar::Bar;
pub(crate) use definition::{Definition, conditions};
pub(crate) use estimate::{EstimateTable, stage_secs};
pub(crate) use log::LogText;
pub(crate) use marks::{Ago, Badge};
pub(crate) use pager::{PAGE_ITEMS, Paged, Pager, Place};
pub(crate) use project_choice::ProjectChoice;
pub(crate) use refusal::Refusal;
pub(crate) use runs::{RunTable, StateFilter};
pub(crate) use share_bar::ShareBar;
pub(crate) use shares::{ShareChart, ShareChips, rule_tone};

// Each of these is an HTML template, and so has escaped its own text.
impl HtmlSafe for Actions {}
impl HtmlSafe for Ago {}
impl HtmlSafe for Badge {}
impl HtmlSafe for Bar {}
impl HtmlSafe for Definition {}
impl HtmlSafe for EstimateTable {}
impl HtmlSafe for LogText {}
impl HtmlSafe for Pager {}
impl HtmlSafe for RunTable {}
impl HtmlSafe for ShareBar {}
impl HtmlSafe for ShareChart {}
impl HtmlSafe for ShareChips {}
impl HtmlSafe for StateFilter {}
