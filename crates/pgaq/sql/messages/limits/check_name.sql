create or replace function pgaq_private.check_name(what text, name text) returns void
language plpgsql stable as $$
begin
  if coalesce(name, '') = '' then
    raise exception 'a % needs a name', what using errcode = 'AQ006', hint = 'Any text will do.';
  elsif length(name) > pgaq_gate.limit_of('name_length') then
    raise exception 'the name of % "%..." has % characters, past the limit of %',
      what, left(name, 40), length(name), pgaq_gate.limit_of('name_length')
      using errcode = 'AQ007', hint = 'Choose a shorter one.';
  end if;
end $$;
