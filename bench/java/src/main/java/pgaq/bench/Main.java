package pgaq.bench;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.jms.ConnectionFactory;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import pgaq.jms.PgaqConnectionFactory;

/**
 * One contender. It answers each line of input with a figure, and stays up between runs so that its code stays
 * compiled. Its arguments are the provider, a JDBC URL, a folder for files, and the text of a message.
 */
public final class Main {
    private static final int POOL_SIZE = 20;

    private Main() {
    }

    public static void main(String[] arguments) {
        int status = 0;
        try {
            serve(arguments[0], arguments[1], arguments[2], arguments[3]);
        } catch (Exception e) {
            e.printStackTrace();
            status = 1;
        }
        Runtime.getRuntime().halt(status); // A broker's threads would keep it alive.
    }

    private static void serve(String provider, String url, String folder, String text) throws Exception {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(POOL_SIZE);
        ConnectionFactory factory = switch (provider) {
            case "pgaq" -> new PgaqConnectionFactory(pool);
            case "artemis-jdbc" -> Artemis.withJdbcStore(pool, folder, true);
            case "artemis-jdbc-as-shipped" -> Artemis.withJdbcStore(pool, folder, false);
            case "artemis-journal" -> Artemis.withJournal(folder);
            default -> throw new IllegalArgumentException("no such provider: " + provider);
        };
        Load load = new Load(factory, text);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            int messages = Integer.parseInt(words[1]);
            System.out.println(switch (words[0]) {
                case "pass" -> load.pass(messages, Integer.parseInt(words[2]), Integer.parseInt(words[3]));
                case "consume" -> load.heapWhileConsuming(messages);
                default -> throw new IllegalArgumentException("no such command: " + line);
            });
        }
    }
}
