from genai_collector.cli import main

main()
