// What Talend's system routines for dates compute, stated with primitives. The quirks are theirs.

class TalendDate {
    static Date getCurrentDate() { return new Date(); }
    static String formatDate(String mask, Date date) { return formatDateInTimeZone(mask, date, ""); }
    static String formatDateInUTC(String mask, Date date) { return formatDateInTimeZone(mask, date, "UTC"); }
    static String formatDateLocale(String mask, Date date, String english) { return formatDate(mask, date); }
    static Date parseDateLocale(String mask, String text, String english) { return parseDate(mask, text); }

    static String formatDateInTimeZone(String mask, Date date, String zone) {
        return Primitive.require(Primitive.formatDate(date, mask, zone));
    }

    static String getDate(String mask) {
        return formatDate(mask.replace("CC", "yy").replace("YY", "yy").replace("DD", "dd").replace("hh", "HH"), new Date());
    }

    // Talend has a hand-written parser for these two masks, which looks at fixed offsets only.
    static boolean byOffsets(String mask) { return "yyyy-MM-dd".equals(mask) || "yyyy-MM-dd HH:mm:ss".equals(mask); }

    static Date parseDate(String mask, String text) {
        return Primitive.require(Primitive.parseDate(text, mask, byOffsets(mask) ? "offsets" : "prefix", true));
    }

    // The hand-written parser gives null for a day that does not exist.
    static Date parseDate(String mask, String text, boolean lenient) {
        if (!byOffsets(mask)) return Primitive.require(Primitive.parseDate(text, mask, "prefix", lenient));
        Date wellFormed = parseDate(mask, text);
        return lenient ? wellFormed : Primitive.parseDate(text, mask, "offsets", false);
    }

    static boolean isDate(String text, String mask) {
        return text != null && text.equalsIgnoreCase(Primitive.formatDate(Primitive.parseDate(text, mask, "prefix", true), mask, ""));
    }

    static boolean isDateStrict(String text, String mask) { return isDate(text, mask); }

    static boolean isDate(String text, String mask, boolean ignoreZone) {
        String again = Primitive.formatDate(Primitive.parseDate(text, mask, "prefix", false), mask, "");
        return text != null && again != null && again.length() == text.length();
    }

    // MONTH counts from 0, HOUR is on the 12-hour clock, and an unknown part is 0.
    static int getPartOfDate(String part, Date date) {
        if (date == null) return 0;
        if ("YEAR".equals(part)) return Primitive.datePart(date, "year");
        if ("MONTH".equals(part)) return Primitive.datePart(date, "month") - 1;
        if ("HOUR".equals(part)) return Primitive.datePart(date, "hour") % 12;
        if ("MINUTE".equals(part)) return Primitive.datePart(date, "minute");
        if ("SECOND".equals(part)) return Primitive.datePart(date, "second");
        if ("DAY_OF_WEEK".equals(part)) return Primitive.datePart(date, "weekday");
        if ("DAY_OF_MONTH".equals(part)) return Primitive.datePart(date, "day");
        if ("DAY_OF_YEAR".equals(part)) return Primitive.datePart(date, "day_of_year");
        if ("WEEK_OF_MONTH".equals(part)) return Primitive.datePart(date, "week_of_month");
        if ("WEEK_OF_YEAR".equals(part)) return Primitive.datePart(date, "week");
        if ("DAY_OF_WEEK_IN_MONTH".equals(part)) return (Primitive.datePart(date, "day") + 6) / 7;
        if ("TIMEZONE".equals(part)) throw new RuntimeException("TIMEZONE is not converted");
        return 0;
    }

    static int compareDate(Date left, Date right) {
        return left == null ? (right == null ? 0 : -1) : right == null ? 1 : left.compareTo(right);
    }

    // With a mask it compares the texts, not the instants.
    static int compareDate(Date left, Date right, String mask) {
        if (left == null || right == null || mask == null) return compareDate(left, right);
        return Integer.compare(formatDate(mask, left).compareTo(formatDate(mask, right)), 0);
    }

    static long millisOf(String unit) {
        if ("dd".equalsIgnoreCase(unit)) return 86400000L;
        if ("HH".equalsIgnoreCase(unit)) return 3600000L;
        if ("mm".equals(unit)) return 60000L;
        if ("ss".equalsIgnoreCase(unit)) return 1000L;
        if ("SSS".equalsIgnoreCase(unit)) return 1L;
        throw new RuntimeException("unknown unit");
    }

    static Date addDate(Date date, int amount, String unit) {
        if (date == null || unit == null) return null;
        if ("yyyy".equalsIgnoreCase(unit)) return Primitive.addMonths(date, amount * 12);
        if ("MM".equals(unit)) return Primitive.addMonths(date, amount);
        if ("dd".equalsIgnoreCase(unit)) return Primitive.addDays(date, amount);
        if ("hh".equals(unit)) throw new RuntimeException("unknown unit");
        return new Date(date.getTime() + amount * millisOf(unit));
    }

    static String addDate(String text, String mask, int amount, String unit) {
        if (text == null || unit == null) return null;
        return formatDate(mask, addDate(Primitive.require(Primitive.parseDate(text, mask, "prefix", true)), amount, unit));
    }

    static long diffDate(Date later, Date earlier) { return diffDate(later, earlier, "dd"); }

    // Null is 1970. Years and months are differences of calendar fields; the rest is elapsed time, cut off.
    static long diffDate(Date later, Date earlier, String unit) {
        Date end = later == null ? new Date(0L) : later;
        Date start = earlier == null ? new Date(0L) : earlier;
        if ("yyyy".equalsIgnoreCase(unit)) return end.getYear() - start.getYear();
        if ("MM".equals(unit)) return monthsApart(end, start);
        return (end.getTime() - start.getTime()) / (unit == null ? 1L : millisOf(unit));
    }

    // Counts completed months or years.
    static int diffDateFloor(Date later, Date earlier, String unit) {
        Date end = later == null ? new Date(0L) : later;
        Date start = earlier == null ? new Date(0L) : earlier;
        int months = end.before(start) ? -completedMonths(start, end) : completedMonths(end, start);
        if (unit == null || "yyyy".equalsIgnoreCase(unit)) return months / 12;
        if ("MM".equals(unit)) return months;
        throw new RuntimeException("unknown unit");
    }

    static int monthsApart(Date end, Date start) {
        return (end.getYear() - start.getYear()) * 12 + end.getMonth() - start.getMonth();
    }

    static int completedMonths(Date end, Date start) {
        int months = monthsApart(end, start);
        return Primitive.addMonths(start, months).after(end) ? months - 1 : months;
    }

    static Date getFirstDayOfMonth(Date date) { return date == null ? null : Primitive.addDays(date, 1 - date.getDate()); }
    static Date getLastDayOfMonth(Date date) { return Primitive.addDays(Primitive.addMonths(getFirstDayOfMonth(date), 1), -1); }

    // A day that the new month lacks rolls over into the next.
    static Date setDate(Date date, int value, String unit) {
        if (date == null || unit == null) return null;
        if ("dd".equalsIgnoreCase(unit)) return Primitive.addDays(date, value - date.getDate());
        if ("HH".equalsIgnoreCase(unit)) return addDate(date, value - date.getHours(), "HH");
        if ("mm".equals(unit)) return addDate(date, value - date.getMinutes(), "mm");
        if (!"MM".equals(unit) && !"yyyy".equalsIgnoreCase(unit)) throw new RuntimeException("unknown unit");
        int months = "MM".equals(unit) ? value - 1 - date.getMonth() : (value - 1900 - date.getYear()) * 12;
        return Primitive.addDays(Primitive.addMonths(getFirstDayOfMonth(date), months), date.getDate() - 1);
    }

    // Both bounds carry the present time of day.
    static Date getRandomDate(String first, String last) {
        long timeOfDay = new Date().getTime() - parseDate("yyyy-MM-dd", formatDate("yyyy-MM-dd", new Date())).getTime();
        long least = parseDate("yyyy-MM-dd", first == null ? "1970-01-01" : first).getTime();
        long most = parseDate("yyyy-MM-dd", last == null ? "2099-12-31" : last).getTime();
        return new Date(timeOfDay + least + (long) (Math.random() * (most - least + 1)));
    }

    static String fromOracleMask(String mask) {
        return mask.replace("Y", "y").replace("RR", "yy").replace("MONTH", "MMMM").replace("MON", "MMM")
            .replace("WW", "w").replace("W", "F").replace("A.M.", "a").replace("P.M.", "a").replace("AM", "a").replace("PM", "a")
            .replace("DDD", "D").replace("DD", "d").replace("HH24", "\1").replace("HH", "hh").replace("\1", "HH")
            .replace("MS", "sss").replace("MI", "mm").replace("SS", "ss");
    }

    static Date TO_DATE(String text) { return TO_DATE(text, ""); }

    static Date TO_DATE(String text, String mask) {
        if (text == null || text.isEmpty()) return null;
        if ("J".equals(mask)) return new Date(Long.parseLong(text));
        return Primitive.require(Primitive.parseDate(
            text, mask == null || mask.isEmpty() ? "MM/dd/yyyy HH:mm:ss.SSS" : fromOracleMask(mask), "prefix", true));
    }

    static String TO_CHAR(Date date, String mask) {
        if ("J".equals(mask)) return date == null ? null : "" + date.getTime();
        return Primitive.formatDate(date, fromOracleMask(mask == null || mask.isEmpty() ? "MM/DD/YYYY HH24:MI:SS" : mask), "");
    }
}
