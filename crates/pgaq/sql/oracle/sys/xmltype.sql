-- XMLType's constructor and methods. The bodies are strings, so that they load on a server that was
-- built without XML.

create or replace function sys.xmltype(xmldata text)
returns sys.xmltype language sql stable as $$ select xmlparse(document xmldata)::sys.xmltype $$;

create or replace function sys.getstringval(self xml)
returns text language sql immutable as $$ select self::text $$;

create or replace function sys.getclobval(self xml)
returns text language sql immutable as $$ select self::text $$;

create or replace function sys.existsnode(self xml, xpath text)
returns int language sql immutable as $$ select xpath_exists(xpath, self)::int $$;

create or replace function sys.getrootelement(self xml)
returns text language sql immutable as $$ select (xpath('local-name(/*)', self))[1]::text $$;

create or replace function sys.extract_xml(self xml, xpath text)
returns xml language sql immutable as $$
  select xmlagg(node) from unnest(pg_catalog.xpath(xpath, self)) node
$$;

-- The text of the one node that a path finds.
create or replace function sys.extractvalue(self xml, xpath text)
returns text language sql immutable as $$
  select nullif((select value from xmltable(xpath passing self columns value text path '.')), '')
$$;
