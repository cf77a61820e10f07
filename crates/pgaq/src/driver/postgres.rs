//! The driver for the blocking crate `postgres`.

use postgres::{Client, Transaction};

use super::{BlockingDriver, Param, Row};
use crate::Result;
use crate::blocking::InTransaction;

impl BlockingDriver for &mut Client {
    fn fetch(self, sql: &str, params: &[Param]) -> Result<Vec<Row>> {
        let rows = self.query_typed(sql, params)?;
        Ok(rows.into_iter().map(Row::from).collect())
    }
}

impl BlockingDriver for &mut Transaction<'_> {
    fn fetch(self, sql: &str, params: &[Param]) -> Result<Vec<Row>> {
        let rows = self.query_typed(sql, params)?;
        Ok(rows.into_iter().map(Row::from).collect())
    }
}

impl InTransaction for &mut Transaction<'_> {}
