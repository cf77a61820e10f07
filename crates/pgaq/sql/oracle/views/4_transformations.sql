create or replace view sys.all_transformations as
select pgaq_oracle.shown(owner) as owner,
  pgaq_oracle.shown(name) as name,
  upper(from_type::text) as from_type,
  upper(to_type::text) as to_type,
  written as transformation_expression
from pgaq_oracle.transformations;
