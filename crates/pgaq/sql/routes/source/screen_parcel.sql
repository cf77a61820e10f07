-- Empties each message that could not be sent to a daemon, which speaks UTF-8, and gives it a fault
-- unless it has one. It then travels as one does whose transformation has failed.
create or replace function pgaq_private.screen_parcel(
  inout messages pgaq.message[], inout faults text[]
) language plpgsql stable as $$
declare
  m pgaq.message;
  fault text;
  place int := 0;
  screened pgaq.message[];
begin
  foreach m in array messages loop
    place := place + 1;
    fault := (pgaq_gate.screen_message(m)).fault;
    if fault is not null then
      select null::jsonb, null::bytea, null::jsonb, null::text, null::text
      into m.payload, m.bytes, m.headers, m.correlation, m.key;
      faults := coalesce(faults, array_fill(null::text, array[cardinality(messages)]));
      faults[place] := coalesce(faults[place], fault);
    end if;
    screened := screened || m;
  end loop;
  messages := screened;
end $$;
