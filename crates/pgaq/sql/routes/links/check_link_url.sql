-- Refuses what is no connection string, holds a password, or is too long. The URL itself is never
-- quoted in an error, since it may hold a password.
create or replace function pgaq_private.check_link_url(link text, url text)
returns void language plpgsql stable as $$
declare
  max_length constant int := 2000;
  url_or_keywords constant text := e'^(postgres(ql)?://|\\s*\\w+\\s*=)';
begin
  if url is null or url !~ url_or_keywords then
    raise exception 'link "%" needs a connection URL', link
      using errcode = 'AQ006', hint = 'Write it as postgresql://user@host:5432/database.';
  elsif pgaq_private.holds_password(url) then
    raise exception 'the URL of link "%" holds a password, and links store none', link
      using errcode = 'AQ006', hint =
        'Leave it out. The daemon finds it in its password file (~/.pgpass) or in PGPASSWORD.';
  elsif length(url) > max_length then
    raise exception 'the URL of link "%" is past the limit of % characters', link, max_length
      using errcode = 'AQ007', hint = 'Give a shorter one.';
  end if;
end $$;

create or replace function pgaq_private.holds_password(url text)
returns boolean language sql immutable as $$
  select
    -- A password may hold any character, so every colon before an @ counts, unless the @ is in a
    -- parameter's value.
    regexp_replace(url, e'\\?\\w+=.*', '') ~ e'^\\w+://.*:.*@'
    -- The password itself may look like the start of the parameters.
    or url ~ e'^\\w+://[^/@]*:[^/@]*@'
    -- A parameter has a telling name, or one that is percent-encoded and so could be anything.
    or url ~* e'(^|[?&\\s''])[^=&\\s/]*(password|secret|%)[^=&\\s/]*\\s*='
$$;
