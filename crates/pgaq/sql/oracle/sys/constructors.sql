-- Oracle makes a value by calling its type's name.

create or replace function sys.aq$_agent(
  name text, address text default null, protocol numeric default null
) returns sys.aq$_agent immutable return row(name, address, protocol)::sys.aq$_agent;

create or replace function sys.aq$_reg_info(
  name text, namespace numeric, callback text, context bytea
) returns sys.aq$_reg_info
immutable return row(name, namespace, callback, context)::sys.aq$_reg_info;

create or replace function sys.aq$_reg_info_list(variadic elements sys.aq$_reg_info[] default '{}')
returns sys.aq$_reg_info_list immutable return elements;
