import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Each turn names a price. A bot scores its bid, and fails if that is above the price. */
public class Referee {
    public static void main(String[] args) throws IOException {
        List<String> commands = new ArrayList<>();
        long seed = 0;
        for (int i = 0; i < args.length; i += 2) {
            if (args[i].startsWith("-p")) commands.add(args[i + 1]);
            if (args[i].equals("-d")) seed = Integer.parseInt(args[i + 1].substring("seed=".length()));
            if (args[i].equals("-l")) Files.writeString(Path.of(args[i + 1]), Long.toString(System.nanoTime()));
        }
        Random random = new Random(seed);
        int size = 10 + random.nextInt(20);
        int[] prices = {50 + random.nextInt(size), 50 + random.nextInt(size), 50 + random.nextInt(size)};
        System.out.println("Bidding, 3 turns");
        for (String command : commands) System.out.println(Seat.play(command, prices));
        System.out.printf("seed=%d%nsize=%d%nmap=plain%n", seed, size);
        System.err.println("Game over");
    }
}

class Seat {
    static int play(String command, int[] prices) throws IOException {
        Process bot = new ProcessBuilder(command.split(" ")).start();
        PrintStream input = new PrintStream(bot.getOutputStream(), true);
        BufferedReader output = new BufferedReader(new InputStreamReader(bot.getInputStream()));
        int score = 0;
        try {
            for (int price : prices) {
                input.println(price);
                int bid = Integer.parseInt(output.readLine());
                if (bid > price) return -1;
                score += bid;
            }
            return score;
        } catch (NumberFormatException error) {
            return -1;
        } finally {
            bot.destroy();
        }
    }
}
