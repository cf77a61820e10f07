//! The console, its metrics and the doctor, through the real binary.

mod actions;
mod browser;
mod counts;
mod dead_letters;
mod doctor;
mod guards;
mod http;
mod kit;
mod logs;
mod metrics;
mod pages;
mod search;
mod traces;
mod trends;
mod webdriver;
