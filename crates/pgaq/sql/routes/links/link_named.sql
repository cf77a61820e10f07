-- The link of this name. A null name stands for this database, and gives a row of nulls.
create or replace function pgaq_private.link_named(link text)
returns pgaq_private.links language plpgsql stable as $$
declare
  l pgaq_private.links;
begin
  select * into l from pgaq_private.links where name = link;
  if link is not null and not found then
    raise exception 'link "%" does not exist', left(link, pgaq_gate.limit_of('name_length'))
      using errcode = 'AQ101', hint = 'pgaq.links lists them, and pgaq.create_link makes one.';
  end if;
  return l;
end $$;

-- The link of this name, for the owner of pgaq alone: a daemon follows it with its own passwords.
-- `action` completes the error for anyone else. Here a null name is one that does not exist.
create or replace function pgaq_private.open_link(link text, action text)
returns pgaq_private.links language plpgsql as $$
begin
  perform pgaq_private.require_owner(action);
  return pgaq_private.link_named(coalesce(link, ''));
end $$;
