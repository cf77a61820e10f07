-- A message that the short way out has locked and cannot judge is taken next, by its id. A fresh look
-- might find an earlier one by then, and leave this one locked and undelivered.
create or replace function pgaq_private.pass_on(id bigint) returns tid
language plpgsql as $$
begin
  perform set_config('pgaq.passed_on', id::text, true);
  return null;
end $$;

create or replace function pgaq_private.take_passed_on(queue text) returns pgaq.message[]
language plpgsql as $$
declare
  id constant bigint := nullif(current_setting('pgaq.passed_on', true), '')::bigint;
begin
  if id is null then
    return null;
  end if;
  perform set_config('pgaq.passed_on', '', true);
  return pgaq_gate.take(queue, 'remove', 1, null, id, null, null);
end $$;
