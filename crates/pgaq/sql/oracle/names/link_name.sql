-- The link that a destination or an address names, or null for this database. Oracle's links ignore
-- letter case, so any case will do, and lower case wins if several links match.
create or replace function pgaq_oracle.link_name(written text)
returns text language plpgsql stable as $$
declare
  wanted constant text := lower(btrim(written, '" '));
  link text;
begin
  if coalesce(wanted, '') in ('', 'aq$_local') then
    return null;
  end if;
  select l.name into link from pgaq.links l
  where lower(l.name) = wanted
  order by l.name <> wanted limit 1;
  if not found then
    perform pgaq_oracle.fail(2019, format('database link %s does not exist', written),
      'Create it with pgaq.create_link.');
  end if;
  return link;
end $$;
