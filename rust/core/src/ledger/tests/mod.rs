//! The ledger and its containers against plain lists. In tests, chunks, tables and steps are tiny.

mod containers;
mod events;
mod naive;
