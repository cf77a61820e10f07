package pgaq.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;

/** The database that all tests share, on the server at PGAQ_TEST_URL. Its owner is no superuser. */
final class TestDatabase {
    static final String NAME = "jms_" + UUID.randomUUID().toString().replace("-", "");
    static final String OWNER = NAME + "_owner";
    /** A role that has only the rights that a test grants it. */
    static final String GUEST = NAME + "_guest";
    static final String PASSWORD = "secret";
    /** A new connection compiles the functions that it calls, so most tests take one from here. */
    static final DataSource POOL;

    private static final URI SERVER = URI.create(System.getenv("PGAQ_TEST_URL"));
    private static final int POOL_SIZE = 30;

    static {
        asSuperuser("create role " + OWNER + " login password '" + PASSWORD + "'",
                "create role " + GUEST + " login password '" + PASSWORD + "'",
                "create database " + NAME + " owner " + OWNER,
                // It is off by default on a server that allows XA.
                "alter database " + NAME + " set pgaq.notify = on");
        Runtime.getRuntime().addShutdownHook(new Thread(() ->
                asSuperuser("drop database " + NAME + " with (force)", "drop role " + OWNER + ", " + GUEST)));
        pgaq("", "install", "--oracle");

        HikariDataSource pool = new HikariDataSource();
        pool.setDataSource(unpooled("pool"));
        pool.setMinimumIdle(0);
        pool.setMaximumPoolSize(POOL_SIZE);
        POOL = pool;
    }

    private TestDatabase() {
    }

    /** Its sessions show in pg_stat_activity under this application name. */
    static PGSimpleDataSource unpooled(String application) {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setUrl("jdbc:postgresql://" + SERVER.getHost() + ":" + SERVER.getPort() + "/" + NAME);
        source.setUser(OWNER);
        source.setPassword(PASSWORD);
        source.setApplicationName(application);
        return source;
    }

    /** Runs the command, and gives what it printed. */
    static String pgaq(String input, String... arguments) {
        List<String> line = new ArrayList<>(List.of(System.getenv("PGAQ_BIN"), "--database-url",
                "postgres://" + OWNER + ":" + PASSWORD + "@" + SERVER.getHost() + ":" + SERVER.getPort() + "/" + NAME));
        line.addAll(List.of(arguments));
        try {
            Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
            process.getOutputStream().write(input.getBytes(UTF_8));
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw new AssertionError("pgaq has failed: " + output);
            }
            return output;
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void asSuperuser(String... statements) {
        String[] login = SERVER.getUserInfo().split(":", 2);
        PGSimpleDataSource source = unpooled("setup");
        source.setDatabaseName(SERVER.getPath().substring(1));
        try (Connection jdbc = source.getConnection(login[0], login.length > 1 ? login[1] : null)) {
            for (String statement : statements) {
                Sql.run(jdbc, statement);
            }
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
    }
}
