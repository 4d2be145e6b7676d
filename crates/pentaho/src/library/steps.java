// What Kettle's steps compute, stated with primitives. The quirks are theirs.

class KettleSteps {
    // Each run of letters starts with a capital, and goes on in lower case.
    static String initCap(String text) {
        if (text == null) return null;
        String result = "";
        boolean starts = true;
        for (int at = 0; at < text.length(); at++) {
            String letter = text.substring(at, at + 1);
            result += starts ? letter.toUpperCase() : letter.toLowerCase();
            starts = !letter.matches("[\\p{L}\\p{Nd}_]");
        }
        return result;
    }

    // Empty text is not padded. A filler of several characters is cut at its far end.
    static String padLeft(String text, String filler, int size) {
        if (text == null || text.isEmpty() || filler.isEmpty() || text.length() >= size) return text;
        String padded = filler.repeat(size) + text;
        return padded.substring(padded.length() - size);
    }

    static String padRight(String text, String filler, int size) {
        if (text == null || text.isEmpty() || filler.isEmpty() || text.length() >= size) return text;
        return (text + filler.repeat(size)).substring(0, size);
    }

    // Negative bounds count from the end.
    static String cut(String text, int from, int to) {
        if (text == null || text.isEmpty()) return text;
        int size = text.length();
        if (from >= 0 && to >= 0) {
            if (from > size || to < from) return null;
            return to == 0 ? text : text.substring(from, Math.min(to, size));
        }
        if (from > 0 || to >= 0) return text;
        if (from < -size || from < to) return null;
        return text.substring(Math.max(size + to, 0), size + from);
    }

    static Long unsignedHex(String hex) {
        String digits = ("0000000" + hex).substring(hex.length() - 1);
        return Integer.parseInt(digits.substring(0, 4), 16) * 65536L + Integer.parseInt(digits.substring(4), 16);
    }

    static Date startOfDay(Date date) {
        return Primitive.parseDate(Primitive.formatDate(date, "yyyy-MM-dd", ""), "yyyy-MM-dd", "prefix", true);
    }

    // The day that gives an ISO week its year.
    static Date thursdayOfWeek(Date date) {
        if (date == null) return null;
        return Primitive.addDays(date, 3 - (Primitive.datePart(date, "weekday") + 5) % 7);
    }

    static long clockMillis(Date date) {
        String mask = "yyyy-MM-dd HH:mm:ss.SSS";
        return Primitive.parseDate(Primitive.formatDate(date, mask, "") + "Z", mask + "X", "prefix", true).getTime();
    }

    // By the time on the clock, so a change to summer time does not count.
    static Long clockMillisBetween(Date later, Date earlier) {
        if (later == null || earlier == null) return null;
        return clockMillis(later) - clockMillis(earlier);
    }

    // Both ends count.
    static Long workingDays(Date later, Date earlier) {
        if (later == null || earlier == null) return null;
        boolean reversed = earlier.after(later);
        long days = Math.abs(clockMillis(later) - clockMillis(earlier)) / 86400000L + 1;
        long first = (Primitive.datePart(reversed ? later : earlier, "weekday") + 5) % 7;
        long count = (first + days) / 7 * 5 + Math.min((first + days) % 7, 5L) - Math.min(first, 5L);
        return reversed ? -count : count;
    }

    // With `swaps`, exchanging two neighbours is one edit. A row of the table is a text with a character for each number.
    static Long editDistance(String left, String right, boolean swaps) {
        if (left == null || right == null) return null;
        String older = "";
        String above = "";
        for (int j = 0; j <= right.length(); j++) above += (char) j;
        for (int i = 1; i <= left.length(); i++) {
            String row = "" + (char) i;
            for (int j = 1; j <= right.length(); j++) {
                int cost = left.charAt(i - 1) == right.charAt(j - 1) ? 0 : 1;
                int best = Math.min(Math.min(above.charAt(j) + 1, row.charAt(j - 1) + 1), above.charAt(j - 1) + cost);
                if (swaps && i > 1 && j > 1 && left.charAt(i - 1) == right.charAt(j - 2) && left.charAt(i - 2) == right.charAt(j - 1)) {
                    best = Math.min(best, older.charAt(j - 2) + 1);
                }
                row += (char) best;
            }
            older = above;
            above = row;
        }
        return (long) above.charAt(right.length());
    }

    // The characters of `text` that `other` has nearby, each of which serves once.
    static String shared(String text, String other, int reach) {
        String found = "";
        String left = other;
        for (int i = 0; i < text.length(); i++) {
            int at = left.indexOf(text.substring(i, i + 1), Math.max(0, i - reach));
            if (at >= 0 && at < i + reach) {
                found += text.substring(i, i + 1);
                left = left.substring(0, at) + "*" + left.substring(at + 1);
            }
        }
        return found;
    }

    // Jaro's, or with `prefixes` Winkler's.
    static Double similarity(String left, String right, boolean prefixes) {
        if (left == null || right == null) return null;
        int reach = Math.min(left.length(), right.length()) / 2 + 1;
        String ours = shared(left, right, reach);
        String theirs = shared(right, left, reach);
        int size = ours.length();
        double jaro = 0.0;
        if (size > 0 && size == theirs.length()) {
            int moved = 0;
            for (int i = 0; i < size; i++) if (ours.charAt(i) != theirs.charAt(i)) moved++;
            jaro = (size / (double) left.length() + size / (double) right.length() + (size - moved / 2) / (double) size) / 3.0;
        }
        int same = 0;
        while (prefixes && same < Math.min(4, Math.min(left.length(), right.length())) && left.charAt(same) == right.charAt(same)) same++;
        return jaro + same * 0.1 * (1 - jaro);
    }
}
