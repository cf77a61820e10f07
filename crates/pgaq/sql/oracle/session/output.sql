-- pgaq.oracle_line: output that waits for the end of its line.
-- pgaq.oracle_output: 'off' while output is disabled.

create or replace function pgaq_oracle.open_line()
returns text language sql stable as $$
  select current_setting('pgaq.oracle_line', true)
$$;

create or replace function pgaq_oracle.save_open_line(line text)
returns text language sql as $$
  select set_config('pgaq.oracle_line', line, false)
$$;

create or replace function pgaq_oracle.shows_output()
returns boolean language sql stable as $$
  select current_setting('pgaq.oracle_output', true) is distinct from 'off'
$$;

create or replace function pgaq_oracle.switch_output(shown boolean)
returns text language sql as $$
  select set_config('pgaq.oracle_output', case when shown then 'on' else 'off' end, false)
$$;
