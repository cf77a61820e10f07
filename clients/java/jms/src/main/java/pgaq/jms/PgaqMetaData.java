package pgaq.jms;

import jakarta.jms.ConnectionMetaData;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Properties;

final class PgaqMetaData implements ConnectionMetaData {
    /** The build fills it in, since one source serves two versions of JMS. */
    private static final Properties VERSIONS = load();

    private static Properties load() {
        try (InputStream file = PgaqMetaData.class.getResourceAsStream("versions.properties")) {
            Properties versions = new Properties();
            versions.load(file);
            return versions;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int part(String version, int index) {
        return Integer.parseInt(version.split("\\.")[index]);
    }

    @Override
    public String getJMSVersion() {
        return VERSIONS.getProperty("jms");
    }

    @Override
    public int getJMSMajorVersion() {
        return part(getJMSVersion(), 0);
    }

    @Override
    public int getJMSMinorVersion() {
        return part(getJMSVersion(), 1);
    }

    @Override
    public String getJMSProviderName() {
        return "pgaq";
    }

    @Override
    public String getProviderVersion() {
        return VERSIONS.getProperty("provider");
    }

    @Override
    public int getProviderMajorVersion() {
        return part(getProviderVersion(), 0);
    }

    @Override
    public int getProviderMinorVersion() {
        return part(getProviderVersion(), 1);
    }

    @Override
    public Enumeration<String> getJMSXPropertyNames() {
        return Collections.enumeration(List.of(Headers.GROUP, "JMSXGroupSeq", Headers.DELIVERY_COUNT));
    }
}
