"""What a study is made of, and the page and workbook that show it."""
