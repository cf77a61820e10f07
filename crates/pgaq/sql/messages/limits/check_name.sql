-- Refuses an empty or overlong name. `what` says whose it is, such as 'queue' or 'link'.
create or replace function pgaq_private.check_name(what text, name text) returns void
language plpgsql stable as $$
declare
  enough_to_recognise constant int := 40;
begin
  if coalesce(name, '') = '' then
    raise exception 'a % needs a name', what using errcode = 'AQ006', hint = 'Any text will do.';
  elsif length(name) > pgaq_gate.limit_of('name_length') then
    raise exception 'the name of % "%..." has % characters, past the limit of %',
      what, left(name, enough_to_recognise), length(name), pgaq_gate.limit_of('name_length')
      using errcode = 'AQ007', hint = 'Choose a shorter one.';
  end if;
end $$;
